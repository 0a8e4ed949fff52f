/* Plays the scene of scenes.cpp that its arguments name. Its exit handler is older than anything
 * of the library's and, with SCENES, older than the loading of the library. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int play(char** words, void (**last_act)(void));

static void (*last_act)(void);

static void say_goodbye(void) {
  if (last_act != NULL) last_act();
  fputs("goodbye", stdout);
}

int main(int count, char** words) {
  if (count < 2 || atexit(say_goodbye) != 0) return 1;
#ifdef SCENES
  void* scenes = dlopen(SCENES, RTLD_LAZY | RTLD_LOCAL);
  if (scenes == NULL) return 1;
  return ((__typeof__(&play))dlsym(scenes, "play"))(words + 1, &last_act);
#else
  return play(words + 1, &last_act);
#endif
}
