# For every target that comes after this file. Without optimization the build takes half the time.
# The runtime is a shared library, so that a Python can preload it.
set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr,function -fno-sanitize-recover=all)
add_compile_options(${sanitizers} -O0 -gline-tables-only -D_GLIBCXX_ASSERTIONS)
add_link_options(${sanitizers} -shared-libsan -frtlib-add-rpath)
