// Prints the least microseconds for a call of tra_adv on a tiny cube: from Rust, and from C.
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "nemo.h"

enum { SIDE = 4, CALLS = 10000 };
static double tracer[SIDE * SIDE * SIDE], zeros[SIDE * SIDE * SIDE];

int main(void) {
    double from_rust = INFINITY, from_c = INFINITY, time;
    for (int round = 0; round < 20; round++) {
        if (nemo_time_from_rust(SIDE, CALLS, &time, NULL)) return 1;
        from_rust = fmin(from_rust, time);
        clock_t start = clock();
        for (int call = 0; call < CALLS; call++) {
            foehn_array t = FOEHN_ARRAY(tracer, SIDE, SIDE, SIDE), a = FOEHN_ARRAY(zeros, SIDE, SIDE, SIDE);
            foehn_array plane = FOEHN_ARRAY(zeros, SIDE, SIDE), column = FOEHN_ARRAY(zeros, SIDE);
            if (nemo_tra_adv(&t, &a, &a, &a, &a, &a, &a, &a, &plane, &plane, &plane, &column, 1, NULL)) return 1;
        }
        from_c = fmin(from_c, 1e6 * (double)(clock() - start) / CLOCKS_PER_SEC / CALLS);
    }
    printf("%.3f %.3f\n", from_rust, from_c);
}
