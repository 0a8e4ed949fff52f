/* What Go cannot see: which threads are in a call that took a turn, and whether they compute. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct torchc_go_thread torchc_go_thread;

/* Null, and nothing to end, without a turn. */
torchc_go_thread* torchc_go_begin(bool has_turn);
void torchc_go_end(torchc_go_thread** thread);

#define TORCHC_GO_CALL(has_turn) \
  __attribute__((cleanup(torchc_go_end))) torchc_go_thread* thread = torchc_go_begin(has_turn)

/* Whether this thread is in such a call, and so in its callback. */
bool torchc_go_has_turn(void);

typedef struct {
  uint64_t call; /* changes with each call of the thread */
  int64_t cpu_nanoseconds;
  int turns;
} torchc_go_activity;

/* Goes through all threads, starting from null, and ends with null. */
torchc_go_thread* torchc_go_next(torchc_go_thread* previous);
torchc_go_activity torchc_go_activity_of(torchc_go_thread* thread);

/* The library's, or 0 if it cannot say. */
int64_t torchc_go_thread_count(void);
