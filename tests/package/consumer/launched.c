#include <stdio.h>

#include "scale.h"

int main(void) {
  float x[20] = {[19] = 10};
  if (my_scale(NULL, x, 20) != 0) return 1;
  printf("%s %g\n", my_scale_target(), x[19]);
  return 0;
}
