/* Conda's LibTorch asks for LLVM's versions of OpenMP's symbols, so preloading libgomp is not
 * enough. Preloaded before it, these have no version, and pass each call on to it. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>

#define EXPORTED __attribute__((visibility("default")))
#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

EXPORTED void GOMP_parallel(void (*body)(void*), void* data, unsigned threads, unsigned flags) {
  NEXT(GOMP_parallel)(body, data, threads, flags);
}
EXPORTED void GOMP_barrier(void) { NEXT(GOMP_barrier)(); }
EXPORTED int omp_get_max_threads(void) { return NEXT(omp_get_max_threads)(); }
EXPORTED int omp_get_num_threads(void) { return NEXT(omp_get_num_threads)(); }
EXPORTED int omp_get_thread_num(void) { return NEXT(omp_get_thread_num)(); }
EXPORTED int omp_in_parallel(void) { return NEXT(omp_in_parallel)(); }
EXPORTED void omp_set_num_threads(int count) { NEXT(omp_set_num_threads)(count); }
EXPORTED int omp_get_dynamic(void) { return NEXT(omp_get_dynamic)(); }
EXPORTED void omp_set_dynamic(int dynamic) { NEXT(omp_set_dynamic)(dynamic); }
EXPORTED int omp_get_thread_limit(void) { return NEXT(omp_get_thread_limit)(); }
EXPORTED int omp_get_max_active_levels(void) { return NEXT(omp_get_max_active_levels)(); }

#ifdef CAN_PAUSE
EXPORTED int omp_pause_resource_all(int kind) { return NEXT(omp_pause_resource_all)(kind); }
#endif
