/* Trains a convolutional network on handwritten digits: digits DATA WEIGHTS [EPOCHS]
 * On two processes: torchrun --no-python --nproc-per-node=2 digits DATA WEIGHTS */
#include <stdio.h>
#include <stdlib.h>
#include <torchc.h>

enum { EPOCHS = 20, BATCH = 32 };

typedef struct {
  torchc_tensor images;
  torchc_tensor labels;
} dataset;

static double number(torchc_context ctx, torchc_tensor tensor) {
  double value = 0;
  torchc_tensor_read(ctx, tensor, TORCHC_DTYPE_FLOAT64, &value, sizeof value);
  return value;
}

static dataset rows_of(torchc_context ctx, dataset all, torchc_tensor rows) {
  return (dataset){torchc_tensor_get_item(ctx, all.images, TORCHC_ITEMS(TORCHC_BY(rows))),
                   torchc_tensor_get_item(ctx, all.labels, TORCHC_ITEMS(TORCHC_BY(rows)))};
}

/* Every fifth image is held out. */
static void load(torchc_context ctx, const char* path, dataset* training, dataset* test) {
  torchc_value file = torchc_io_load(ctx, path, NULL);
  torchc_tensor pixels = torchc_value_to_tensor(ctx, torchc_value_get(ctx, file, "images"));
  dataset all = {torchc_div_Scalar(ctx, torchc_unsqueeze(ctx, pixels, 1), TORCHC_INT(16)),
                 torchc_value_to_tensor(ctx, torchc_value_get(ctx, file, "labels"))};
  int64_t count = 0;
  torchc_numel(ctx, all.labels, &count);
  torchc_tensor places = torchc_arange(ctx, TORCHC_INT(count), TORCHC_NO_OPTIONS);
  torchc_tensor remainders = torchc_remainder_Scalar(ctx, places, TORCHC_INT(5));
  *training = rows_of(ctx, all, torchc_ne_Scalar(ctx, remainders, TORCHC_INT(0)));
  *test = rows_of(ctx, all, torchc_eq_Scalar(ctx, remainders, TORCHC_INT(0)));
}

static torchc_module convolution(torchc_context ctx, int64_t inputs, int64_t outputs) {
  return torchc_nn_Conv2d(ctx, inputs, outputs, /* kernel */ TORCHC_INTS(3), TORCHC_DEFAULT_LIST,
                          /* padding */ TORCHC_INTS(1), TORCHC_DEFAULT_LIST, 1, true, NULL,
                          TORCHC_NO_OPTIONS);
}

static torchc_module network(torchc_context ctx) {
  /* One statement a layer: C does not fix the order of arguments, and each draws random weights. */
  torchc_module model = torchc_nn_Sequential(ctx, TORCHC_EMPTY_LIST);
  torchc_module_append(ctx, model, convolution(ctx, 1, 16));
  torchc_module_append(ctx, model, torchc_nn_ReLU(ctx, false));
  torchc_module_append(ctx, model, convolution(ctx, 16, 32));
  torchc_module_append(ctx, model, torchc_nn_ReLU(ctx, false));
  torchc_module_append(ctx, model,
                       torchc_nn_MaxPool2d(ctx, TORCHC_INTS(2), TORCHC_DEFAULT_LIST,
                                           TORCHC_DEFAULT_LIST, TORCHC_DEFAULT_LIST, false, false));
  torchc_module_append(ctx, model, torchc_nn_Flatten(ctx, 1, -1));
  torchc_module_append(ctx, model, torchc_nn_Linear(ctx, 512, 10, true, TORCHC_NO_OPTIONS));
  return model;
}

/* Returns the mean of the batches' losses. */
static double train_epoch(torchc_context ctx, torchc_module model, torchc_optimizer optimizer,
                          torchc_data_loader loader) {
  double total = 0;
  int batches = 0;
  dataset batch;
  torchc_scope_open(ctx);
  while (torchc_data_loader_next_pair(ctx, loader, &batch.images, &batch.labels) &&
         batch.images.id) {
    torchc_tensor scores = torchc_module_forward(ctx, model, batch.images);
    torchc_tensor loss = torchc_cross_entropy_loss(ctx, scores, batch.labels, TORCHC_NO_TENSOR,
                                                   TORCHC_REDUCTION_MEAN, -100, 0);
    torchc_optimizer_zero_grad(ctx, optimizer, true);
    torchc_tensor_backward(ctx, loss, TORCHC_NO_TENSOR, NULL, false, TORCHC_NONE_LIST);
    torchc_optimizer_step(ctx, optimizer);
    total += number(ctx, loss);
    batches++;
    torchc_scope_close(ctx); /* Frees this batch's tensors. */
    torchc_scope_open(ctx);
  }
  torchc_scope_close(ctx);
  return total / batches;
}

static double accuracy(torchc_context ctx, torchc_module model, dataset test) {
  torchc_module_eval(ctx, model);
  torchc_context_set_inference_mode(ctx, true);
  torchc_tensor scores = torchc_module_forward(ctx, model, test.images);
  torchc_tensor guesses = torchc_argmax(ctx, scores, TORCHC_SOME(int64_t, 1), false);
  torchc_tensor right = torchc_eq_Tensor(ctx, guesses, test.labels);
  return number(ctx, torchc_mean(ctx, right, TORCHC_SOME(torchc_dtype, TORCHC_DTYPE_FLOAT64)));
}

int main(int count, char** words) {
  if (count != 3 && count != 4) {
    fputs("usage: digits DATA.safetensors WEIGHTS.safetensors [EPOCHS]\n", stderr);
    return 2;
  }
  const long epochs = count == 4 ? strtol(words[3], NULL, 10) : EPOCHS;
  torchc_context ctx = torchc_context_new();
  torchc_scope_open(ctx);
  torchc_random_manual_seed(ctx, 0);

  dataset training;
  dataset test;
  load(ctx, words[1], &training, &test);
  torchc_module model = network(ctx);
  torchc_optimizer optimizer = torchc_optim_Adam(ctx, torchc_module_parameters(ctx, model, true),
                                                 /* lr */ 3e-3, TORCHC_DEFAULT_LIST, 1e-8, 0, false,
                                                 NULL, false, false, false, NULL, false);

  /* Under torchrun, each process takes a share of every batch, and backward averages them. */
  int64_t rank = 0;
  int64_t processes = 1;
  torchc_module trained = model;
  if (getenv("WORLD_SIZE") != NULL) {
    torchc_process_group group = torchc_process_group_from_environment(ctx, "gloo", 60);
    torchc_process_group_rank(ctx, group, &rank);
    torchc_process_group_world_size(ctx, group, &processes);
    trained = torchc_distributed_DistributedDataParallel(ctx, model, group, NULL, false, false,
                                                         true, true);
  }
  torchc_data_loader loader = torchc_data_DataLoader(
      ctx, TORCHC_TENSORS(training.images, training.labels), BATCH / processes,
      /* shuffle */ true, /* drop_last */ true, TORCHC_NO_GENERATOR, TORCHC_NO_TENSOR, &processes,
      rank, /* seed */ 0, true);

  for (int epoch = 1; epoch <= epochs; epoch++) {
    const double loss = train_epoch(ctx, trained, optimizer, loader);
    if (torchc_failed(ctx)) break;
    if (rank == 0) printf("epoch %2d: loss %.6f\n", epoch, loss);
  }
  if (rank == 0 &&
      torchc_io_save(ctx, torchc_module_state_dict(ctx, model, false), words[2], "safetensors")) {
    printf("saved %s\n", words[2]);
  }
  const double right = accuracy(ctx, model, test);

  const bool failed = torchc_failed(ctx);
  if (failed) {
    fprintf(stderr, "digits: %s\n", torchc_error_message(ctx));
  } else if (rank == 0) {
    printf("test accuracy: %.4f\n", right);
  }
  torchc_release(ctx.id);
  return failed;
}
