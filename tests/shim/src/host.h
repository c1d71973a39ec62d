// What CUDA C++ has built in, for g++. Threads run one at a time, so nothing needs to be atomic.

#define __device__
#define __global__
#define __forceinline__ inline
#define __grid_constant__
#define __launch_bounds__(threads)

static struct { unsigned x; } blockIdx, blockDim, threadIdx;

#define FOR_BOTH(name, parameters, ...)                                                     \
  static inline double name parameters(double) { return __builtin_##name(__VA_ARGS__); } \
  static inline float name parameters(float) { return __builtin_##name##f(__VA_ARGS__); }
#define ONE(T) (T a)
#define TWO(T) (T a, T b)
#define THREE(T) (T a, T b, T c)

FOR_BOTH(sqrt, ONE, a) FOR_BOTH(fabs, ONE, a) FOR_BOTH(floor, ONE, a) FOR_BOTH(ceil, ONE, a)
FOR_BOTH(round, ONE, a) FOR_BOTH(rint, ONE, a) FOR_BOTH(trunc, ONE, a)
FOR_BOTH(fmod, TWO, a, b) FOR_BOTH(copysign, TWO, a, b)
FOR_BOTH(fma, THREE, a, b, c)

// As in PTX, a negative zero is the lesser.
template <class T> static T fmin(T a, T b) { return b != b || a < b || (a == b && __builtin_signbit(a)) ? a : b; }
template <class T> static T fmax(T a, T b) { return -fmin(-a, -b); }

static inline double ldexp(double a, int exponent) { return __builtin_ldexp(a, exponent); }
static inline int __clz(int a) { return a == 0 ? 32 : __builtin_clz(a); }
static inline long long __double_as_longlong(double a) { return __builtin_bit_cast(long long, a); }
static inline double __longlong_as_double(long long a) { return __builtin_bit_cast(double, a); }
static inline unsigned __float_as_uint(float a) { return __builtin_bit_cast(unsigned, a); }
static inline float __uint_as_float(unsigned a) { return __builtin_bit_cast(float, a); }
static inline long long __mul64hi(long long a, long long b) { return __int128(a) * b >> 64; }
static inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return __uint128_t(a) * b >> 64; }

template <class T> static T atomicAdd(T* target, T value) {
  const T before = *target;
  *target += value;
  return before;
}

static inline int atomicCAS(int* target, int expected, int value) {
  const int before = *target;
  if (before == expected) *target = value;
  return before;
}

// With no parameter, gives its size. The threads run in an order that is neither rising nor falling, so that one which
// depends on another gets a wrong value.
template <class Jobs> static unsigned long run_grid(void (*entry)(Jobs), const void* jobs, unsigned blocks, unsigned threads) {
  const unsigned long count = jobs ? 1ul * blocks * threads : 0, prime = 2654435761;
  blockDim.x = threads;
  for (unsigned long n = 0; n < count; ++n) {
    const unsigned long thread = n * prime % count;
    blockIdx.x = unsigned(thread / threads), threadIdx.x = unsigned(thread % threads);
    entry(*(const Jobs*)jobs);
  }
  return sizeof(Jobs);
}

#define EXPORT(entry)                                                                         \
  extern "C" unsigned long grid_of_##entry(const void* jobs, unsigned blocks, unsigned threads) { \
    return run_grid(entry, jobs, blocks, threads);                                            \
  }
