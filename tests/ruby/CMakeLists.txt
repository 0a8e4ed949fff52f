# make/ruby.mk installs Ruby, perhaps after this is configured, so it is looked up at run time.
function(torchc_add_ruby_test name file)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E env
    TORCHC_LIBRARY=$<TARGET_FILE:torchc> TORCHC_PYTHON=${Python3_EXECUTABLE}
    ruby -w -I ${PROJECT_SOURCE_DIR}/bindings/ruby/lib ${CMAKE_CURRENT_SOURCE_DIR}/${file})
endfunction()

torchc_add_ruby_test(ruby all.rb)
torchc_add_ruby_test(ruby-examples examples.rb)
