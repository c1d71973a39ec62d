// Warms a plate at one point, and lets the heat spread.
#include <stdio.h>

#include "heat.h"

enum { M = 200, N = 300 };
static double plate[M][N], heater[M][N];

int main(void) {
    heater[M / 2][N / 2] = 1.0;
    foehn_array t = FOEHN_ARRAY(&plate[0][0], M, N);
    foehn_array source = FOEHN_ARRAY(&heater[0][0], M, N);
    foehn_error error;
    double total, peak;
    if (heat_diffuse(&t, 0.2, 50, &source, &error) || heat_diffuse(&t, 0.2, 40, NULL, &error) ||
        heat_summary(&t, &total, &peak, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("total %.6f, peak %.12f\n", total, peak);

    if (heat_diffuse(&t, 0.2, 1, &t, &error) == FOEHN_OVERLAP) puts(error.message);
}
