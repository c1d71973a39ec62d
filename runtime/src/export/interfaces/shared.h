#ifndef FOEHN_SHARED
#define FOEHN_SHARED

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What a program returns.
enum foehn_code {
    FOEHN_OK = 0,
    @CODES@
};

// Says why a call failed. A call that succeeds leaves it alone. Pass NULL to get only the code.
typedef struct foehn_error {
    char message[@MESSAGE_BYTES@];
} foehn_error;

// The type of an array's elements: a letter times 256, plus their size.
enum foehn_type {
    @TYPES@
};

// Describes an array of the caller's. Element [j, i] is at (char *)data + j * strides[0] + i * strides[1].
typedef struct foehn_array {
    const void *data;
    int type;
    int rank;
    int read_only;
    ptrdiff_t shape[4];
    ptrdiff_t strides[4];
} foehn_array;

// Describes an array without gaps, whose last index is the contiguous one.
static inline foehn_array foehn_dense(const void *data, int type, int read_only, int rank, const ptrdiff_t *shape) {
    foehn_array array = {data, type, rank, read_only, {0}, {0}};
    size_t stride = (size_t)(type & 255);
    for (int axis = rank < 4 ? rank : 4; axis-- > 0; stride *= (size_t)shape[axis]) {
        array.shape[axis] = shape[axis];
        array.strides[axis] = (ptrdiff_t)stride;
    }
    return array;
}

// FOEHN_ARRAY(pointer, extents...) does so with the type of the pointer. It needs C11 or C++11.
#ifdef __cplusplus
extern "C++" {
#include <type_traits>

template <typename T, typename... Extents> foehn_array foehn_dense_of(T *data, Extents... extents) {
    static_assert(std::is_arithmetic<T>::value, "FOEHN_ARRAY takes a pointer to numbers");
    const int letter = std::is_same<const T, const bool>::value ? 'b'
                       : std::is_floating_point<T>::value       ? 'f'
                       : std::is_signed<T>::value               ? 'i'
                                                                : 'u';
    const ptrdiff_t shape[] = {static_cast<ptrdiff_t>(extents)...};
    return foehn_dense(data, 256 * letter + int(sizeof(T)), std::is_const<T>::value, int(sizeof...(extents)), shape);
}
}
#define FOEHN_ARRAY(...) foehn_dense_of(__VA_ARGS__)
#else
#define FOEHN_LETTER(x)                                                                                      \
    _Generic((x), float: 'f', double: 'f', bool: 'b', signed char: 'i', short: 'i', int: 'i', long: 'i',     \
             long long: 'i', unsigned char: 'u', unsigned short: 'u', unsigned: 'u', unsigned long: 'u',     \
             unsigned long long: 'u')
#define FOEHN_ARRAY(data, ...)                                                                               \
    foehn_dense((data), 256 * FOEHN_LETTER(*(data)) + (int)sizeof *(data),                                   \
                _Generic(1 ? (data) : (void *)1, const void *: 1, default: 0),                               \
                (int)(sizeof (ptrdiff_t[]){__VA_ARGS__} / sizeof(ptrdiff_t)), (ptrdiff_t[]){__VA_ARGS__})
#endif
#endif
