// It is valid C and valid C++.
#include <assert.h>
#include <string.h>

#include "samples.h"
#include "samples.h"

static foehn_error error;

#define OK(call) assert((call) == FOEHN_OK)
#define FAILS(call, code, text) assert((call) == code && strstr(error.message, text))

static void arrays_are_used_in_place(void) {
    double a[2][3][4] = {{{0}}};
    foehn_array whole = FOEHN_ARRAY(&a[0][0][0], 2, 3, 4);
    OK(samples_number(&whole, &error));
    assert(a[1][2][3] == 123 && a[0][1][2] == 12);
    OK(samples_number_reversed(&whole, NULL));
    assert(a[1][2][3] == 123);

    foehn_array mirror = whole;
    mirror.data = &a[0][0][3];
    mirror.strides[2] = -8;
    OK(samples_number(&mirror, &error));
    assert(a[1][2][3] == 120 && a[1][2][0] == 123);

    foehn_array nothing = FOEHN_ARRAY((double *)NULL, 2, 0, 4);
    OK(samples_number(&nothing, &error));
}

static void optional_arguments_may_be_null(void) {
    double y[4] = {0}, factor = 10, time = 0;
    const double x[4] = {1, 2, 3, 4};
    const bool mask[4] = {true, false, false, true};
    foehn_array to = FOEHN_ARRAY(y, 2, 2), from = FOEHN_ARRAY(x, 2, 2), where = FOEHN_ARRAY(mask, 2, 2);
    OK(samples_add(&to, &from, NULL, NULL, &error));
    OK(samples_add(&to, &from, &factor, &where, &error));
    assert(y[0] == 11 && y[1] == 2 && y[2] == 3 && y[3] == 44);

    size_t steps = 5;
    int32_t calls = 0;
    OK(samples_advance(&time, NULL, NULL, NULL, &error));
    OK(samples_advance(&time, &steps, &mask[0], &calls, &error));
    assert(time == -4 && calls == 1);
}

static void results_come_through_pointers(void) {
    double total;
    size_t count;
    bool flag;
    OK(samples_scalars(-1, 60000, 1LL << 40, 0.5f, 7, -3, true, &total, &count, &flag, &error));
    assert(total == -((1LL << 40) + 59996.5) && count == 8 && !flag);
    OK(samples_size(1, 2, 3, 4, 0, 5, 6, 7, 8, &total, &error));
    assert(total == 12345678);

    int32_t numbers[3] = {0};
    foehn_array place = FOEHN_ARRAY(numbers, 3);
    FAILS(samples_count_to(4, &place, &error), FOEHN_LAYOUT, "a result has shape [4], but its place has shape [3]");
    FAILS(samples_count_to(-2, &place, &error), FOEHN_FAILED, "count_to: cannot count to -2");
    assert(numbers[0] == 0);
    OK(samples_count_to(3, &place, &error));
    assert(numbers[0] == 1 && numbers[2] == 3);
    FAILS(samples_scalars(0, 0, 0, 0, 0, 0, 0, &total, NULL, &flag, &error), FOEHN_NULL, "`result2` is a null");
    FAILS(samples_scalars(0, 0, 0, 0, -1, 0, 0, &total, &count, &flag, &error), FOEHN_VALUE, "`count` is -1");
}

static void bad_arrays_are_refused_and_left_alone(void) {
    double y[7] = {0};
    const double x[6] = {1, 1, 1, 1, 1, 1};
    const foehn_array to = FOEHN_ARRAY(y, 2, 3), from = FOEHN_ARRAY(x, 2, 3);
    foehn_array bad;
#define REFUSED(change, code, text) \
    bad = to, change;               \
    FAILS(samples_add(&bad, &from, NULL, NULL, &error), code, "add: `y` " text)
    REFUSED(bad.data = NULL, FOEHN_NULL, "has a null pointer for its data");
    REFUSED(bad = FOEHN_ARRAY((float *)NULL, 2, 3), FOEHN_TYPE, "holds float32, but must hold float64");
    REFUSED(bad = FOEHN_ARRAY((long *)NULL, 2, 3), FOEHN_TYPE, "holds int64");
    REFUSED(bad.type = -1, FOEHN_TYPE, "holds an unknown type");
    REFUSED(bad = FOEHN_ARRAY(y, 6), FOEHN_RANK, "has rank 1, but must have rank 2");
    REFUSED(bad = FOEHN_ARRAY(y, 1, 1, 1, 2, 3), FOEHN_RANK, "has rank 5");
    REFUSED(bad.rank = -1, FOEHN_RANK, "has rank -1");
    REFUSED(bad = FOEHN_ARRAY((const double *)y, 2, 3), FOEHN_LAYOUT, "is read-only");
    REFUSED(bad.shape[0] = -2, FOEHN_LAYOUT, "has the impossible shape [-2, 3]");
    REFUSED(bad.shape[0] = PTRDIFF_MAX, FOEHN_LAYOUT, "has the impossible shape");
    REFUSED(bad.strides[1] = PTRDIFF_MIN, FOEHN_LAYOUT, "reaches beyond all memory");
    REFUSED(bad.data = (char *)y + 1, FOEHN_LAYOUT, "is not aligned");
    REFUSED(bad.strides[0] = 28, FOEHN_LAYOUT, "is not aligned");
    REFUSED(bad.strides[0] = 0, FOEHN_LAYOUT, "is written, and its elements overlap");
    REFUSED(bad.strides[0] = 16, FOEHN_LAYOUT, "is written, and its elements overlap");
    FAILS(samples_add(NULL, &from, NULL, NULL, &error), FOEHN_NULL, "`y` is a null pointer");
    assert(samples_add(&to, NULL, NULL, NULL, NULL) == FOEHN_NULL);

    bad = FOEHN_ARRAY(y + 1, 2, 3);
    FAILS(samples_add(&to, &bad, NULL, NULL, &error), FOEHN_OVERLAP, "`y` is written, and overlaps `x`");
    FAILS(samples_add(&to, &from, &y[5], NULL, &error), FOEHN_OVERLAP, "overlaps `factor`");
    const unsigned char flags[6] = {0, 1, 255, 0, 1, 0};
    bad = FOEHN_ARRAY((const bool *)flags, 2, 3);
    FAILS(samples_add(&to, &from, NULL, &bad, &error), FOEHN_VALUE, "`mask` holds a flag that is neither 0 nor 1");
    bad.data = NULL;
    FAILS(samples_add(&to, &from, NULL, &bad, &error), FOEHN_NULL, "`mask` has a null pointer");
    for (int i = 0; i < 7; i++) assert(y[i] == 0);
}

static void outputs_may_interleave_but_not_overlap(void) {
    float pairs[3][2] = {{1, 2}, {3, 4}, {5, 6}};
    foehn_array a = FOEHN_ARRAY(&pairs[0][0], 3), b = FOEHN_ARRAY(&pairs[0][1], 3);
    FAILS(samples_exchange(&a, &b, &error), FOEHN_OVERLAP, "`a` is written, and overlaps `b`");
    a.strides[0] = b.strides[0] = sizeof pairs[0];
    OK(samples_exchange(&a, &b, &error));
    assert(pairs[0][0] == 2 && pairs[0][1] == 1 && pairs[2][0] == 6 && pairs[2][1] == 5);
}

static void panics_come_back_and_the_next_call_works(void) {
    enum { N = 4000 };
    static double out[N];
    static int32_t entries[N];
    const double values[2] = {5, 6};
    foehn_array from = FOEHN_ARRAY(values, 2), table = FOEHN_ARRAY(entries, N), to = FOEHN_ARRAY(out, N);
    entries[N - 1] = 2;
    FAILS(samples_gather_shared(&from, &table, &to, &error), FOEHN_PANIC, "`values`");
    entries[N - 1] = 1;
    OK(samples_gather_shared(&from, &table, &to, &error));
    assert(out[0] == 5 && out[N - 1] == 6);
    from.strides[0] = 0;
    FAILS(samples_gather(&from, &table, &to, &error), FOEHN_LAYOUT, "`values` must be contiguous");

    FAILS(samples_fail(0, &error), FOEHN_PANIC, "fail: panicked: no message");
    FAILS(samples_fail(300, &error), FOEHN_PANIC, "fail: panicked: ää");
    assert(strlen(error.message) == sizeof error.message - 2);
}

int main(void) {
    arrays_are_used_in_place();
    optional_arguments_may_be_null();
    results_come_through_pointers();
    bad_arrays_are_refused_and_left_alone();
    outputs_may_interleave_but_not_overlap();
    panics_come_back_and_the_next_call_works();
}
