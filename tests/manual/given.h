/* What the manual's fragments of C may use without declaring it. */
#include <stdio.h>
#include <stdlib.h>
#include <torchc.h>

torchc_context ctx;
torchc_tensor images, input, weight, x, y;
torchc_module model;
torchc_data_loader loader;
void* state;
