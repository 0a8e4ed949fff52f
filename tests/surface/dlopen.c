/* A host that links nothing, and reaches the library through dlopen alone. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "torchc/types.h"

static void* library;

static void find(const char* name, void* function) {
  void* symbol = dlsym(library, name);
  memcpy(function, (const void*)&symbol, sizeof symbol);
}

int main(int count, char** words) {
  torchc_context (*context_new)(void);
  torchc_tensor (*ones)(torchc_context, const int64_t*, int64_t, torchc_options);
  bool (*numel)(torchc_context, torchc_tensor, int64_t*);
  const int64_t shape[] = {2, 3};
  const torchc_options no_options = {0};
  int64_t elements = 0;

  library = count == 2 ? dlopen(words[1], RTLD_NOW | RTLD_LOCAL) : NULL;
  if (library == NULL) {
    fprintf(stderr, "cannot load the library: %s\n", dlerror());
    return 1;
  }
  find("torchc_context_new", (void*)&context_new);
  find("torchc_ones", (void*)&ones);
  find("torchc_numel", (void*)&numel);
  const torchc_context ctx = context_new();
  numel(ctx, ones(ctx, shape, 2, no_options), &elements);
  printf("%d elements\n", (int)elements);
  return elements == 6 && dlclose(library) == 0 ? 0 : 1;
}
