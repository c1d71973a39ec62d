// Rust's numbers. As in `scalar.rs`, no operation fails: integers wrap, and dividing one by zero gives zero.

#define DEVICE __device__ __forceinline__

using f32 = float;
using f64 = double;
using Word = unsigned long long;

template <bool, class Then, class Otherwise> struct If { using Type = Then; };
template <class Then, class Otherwise> struct If<false, Then, Otherwise> { using Type = Otherwise; };

template <class Raw> struct Int {
  // C++ would promote a narrower type to `int`, which must not overflow.
  using Wrapping = typename If<sizeof(Raw) == 8, Word, unsigned>::Type;
  static constexpr int BITS = 8 * sizeof(Raw);
  static constexpr bool SIGNED = Raw(-1) < Raw(1);
  static constexpr Raw MAX = Raw(~0ull >> (64 - BITS + SIGNED));
  static constexpr Raw MIN = Raw(~MAX);

  Raw raw;

  Int() = default;
  template <class From> DEVICE explicit Int(From value) : raw(Raw(value)) {}

  DEVICE bool is_negative() const { return SIGNED && (long long)raw < 0; }
  DEVICE bool divides(Int a) const { return raw != 0 && !(SIGNED && a.raw == MIN && raw == Raw(-1)); }

  DEVICE Int operator+(Int b) const { return Int(Wrapping(raw) + Wrapping(b.raw)); }
  DEVICE Int operator-(Int b) const { return Int(Wrapping(raw) - Wrapping(b.raw)); }
  DEVICE Int operator*(Int b) const { return Int(Wrapping(raw) * Wrapping(b.raw)); }
  DEVICE Int operator/(Int b) const { return Int(b.divides(*this) ? raw / b.raw : 0); }
  DEVICE Int operator&(Int b) const { return Int(raw & b.raw); }
  DEVICE Int operator|(Int b) const { return Int(raw | b.raw); }
  DEVICE Int operator^(Int b) const { return Int(raw ^ b.raw); }
  DEVICE Int operator-() const { return Int(0) - *this; }
  DEVICE Int operator!() const { return Int(~raw); }
  template <class B> DEVICE Int operator<<(Int<B> b) const { return Int(Wrapping(raw) << (b.raw & (BITS - 1))); }
  template <class B> DEVICE Int operator>>(Int<B> b) const { return Int(raw >> (b.raw & (BITS - 1))); }
  DEVICE bool operator<(Int b) const { return raw < b.raw; }
  DEVICE bool operator<=(Int b) const { return raw <= b.raw; }
  DEVICE bool operator==(Int b) const { return raw == b.raw; }
};

using i8 = Int<signed char>;
using i16 = Int<short>;
using i32 = Int<int>;
using i64 = Int<long long>;
using u8 = Int<unsigned char>;
using u16 = Int<unsigned short>;
using u32 = Int<unsigned>;
using u64 = Int<Word>;
using isize = i64;
using usize = u64;

template <class T> constexpr bool IS_INTEGER = false;
template <class Raw> constexpr bool IS_INTEGER<Int<Raw>> = true;
template <class T> constexpr bool IS_FLOAT = !IS_INTEGER<T> && sizeof(T) > 1;

// The bits of a number, in the low end of a word.
DEVICE Word bits(f64 a) { return Word(__double_as_longlong(a)); }
DEVICE Word bits(f32 a) { return __float_as_uint(a); }
DEVICE Word bits(bool a) { return a; }
template <class Raw> DEVICE Word bits(Int<Raw> a) { return Word(a.raw); }

template <class Float> DEVICE Float of_bits(Word word) {
  if constexpr (sizeof(Float) == 8) return __longlong_as_double((long long)word);
  else return __uint_as_float(unsigned(word));
}

template <class Float> DEVICE Float literal(Word as_f64, unsigned as_f32) {
  return of_bits<Float>(sizeof(Float) == 8 ? as_f64 : as_f32);
}

// `a as To`. From a float to an integer it saturates, and NaN gives zero.
template <class To, class From> DEVICE To cast(From a) {
  if constexpr (IS_INTEGER<From>) return To(a.raw);
  else if constexpr (IS_FLOAT<From> && IS_INTEGER<To>)
    return a != a ? To(0) : a <= From(To::MIN) ? To(To::MIN) : a >= From(To::MAX) ? To(To::MAX) : To(a);
  else return To(a);
}

// Where Rust names the ways in which an operation can panic.
enum class Risk { Add, Sub, Mul, Div, Rem, Neg, Abs, Shift, Pow, Clamp };

template <Risk RISK, class A, class B> DEVICE bool is_safe(A a, B b) {
  if constexpr (RISK == Risk::Clamp) return a <= b;
  else if constexpr (!IS_INTEGER<A>) return true;
  else if constexpr (RISK == Risk::Add) return (a + b < a) == b.is_negative();
  else if constexpr (RISK == Risk::Sub) return (a < a - b) == b.is_negative();
  else if constexpr (RISK == Risk::Div || RISK == Risk::Rem) return b.divides(a);
  else if constexpr (RISK == Risk::Neg || RISK == Risk::Abs) return is_safe<Risk::Sub>(A(0), a);
  else if constexpr (RISK == Risk::Shift) return Word(b.raw) < Word(A::BITS);
  else if constexpr (RISK == Risk::Mul && A::BITS < 64) return Word(a.raw) * Word(b.raw) == Word((a * b).raw);
  else if constexpr (RISK == Risk::Mul && A::SIGNED) return __mul64hi(a.raw, b.raw) == (a * b).raw >> 63;
  else if constexpr (RISK == Risk::Mul) return __umul64hi(a.raw, b.raw) == 0;
  else {
    bool fits = true;
    A power(1);
    for (unsigned left = b.raw; left != 0; left >>= 1) {
      if (left & 1) fits &= is_safe<Risk::Mul>(power, a), power = power * a;
      if (left > 1) fits &= is_safe<Risk::Mul>(a, a), a = a * a;
    }
    return fits;
  }
}

template <class T> DEVICE T modulo(T a, T b) {
  if constexpr (IS_FLOAT<T>) return fmod(a, b);
  else return T(b.divides(a) ? a.raw % b.raw : 0);
}

template <class T> DEVICE T of_min(T a, T b) {
  if constexpr (IS_FLOAT<T>) return fmin(a, b);
  else return b < a ? b : a;
}

template <class T> DEVICE T of_max(T a, T b) {
  if constexpr (IS_FLOAT<T>) return fmax(a, b);
  else return b < a ? a : b;
}

template <class T> DEVICE T of_abs(T a) {
  if constexpr (IS_FLOAT<T>) return fabs(a);
  else return a.is_negative() ? -a : a;
}

template <class T> DEVICE T of_signum(T a) {
  if constexpr (IS_FLOAT<T>) return a != a ? a : copysign(T(1), a);
  else return T(a.is_negative() ? -1 : a.raw != 0);
}

template <class T> DEVICE T of_clamp(T a, T low, T high) {
  a = a < low ? low : a;
  return high < a ? high : a;
}

template <class T> DEVICE T of_div_euclid(T a, T b) {
  T quotient = a / b;
  if constexpr (IS_FLOAT<T>) quotient = trunc(quotient);
  return modulo(a, b) < T(0) ? (T(0) < b ? quotient - T(1) : quotient + T(1)) : quotient;
}

template <class T> DEVICE T of_rem_euclid(T a, T b) {
  const T rest = modulo(a, b);
  return rest < T(0) ? rest + of_abs(b) : rest;
}

// The squares are multiplied in from the lowest, which is also the order of `powi` on the CPU.
template <class T> DEVICE T of_pow(T a, u32 exponent) {
  T power(1);
  for (unsigned left = exponent.raw; left != 0; left >>= 1, a = a * a)
    if (left & 1) power = power * a;
  return power;
}

template <class T> DEVICE T of_powi(T a, i32 exponent) {
  const T power = of_pow(a, cast<u32>(of_abs(exponent)));
  return exponent.is_negative() ? T(1) / power : power;
}

template <class T> DEVICE T of_saturating_add(T a, T b) {
  return is_safe<Risk::Add>(a, b) ? a + b : b.is_negative() ? T(T::MIN) : T(T::MAX);
}

template <class T> DEVICE T of_saturating_sub(T a, T b) {
  return is_safe<Risk::Sub>(a, b) ? a - b : b.is_negative() ? T(T::MAX) : T(T::MIN);
}

template <class T> DEVICE T of_wrapping_add(T a, T b) { return a + b; }
template <class T> DEVICE T of_wrapping_sub(T a, T b) { return a - b; }
template <class T> DEVICE T of_wrapping_mul(T a, T b) { return a * b; }

constexpr f64 PI = 3.14159265358979323846;

// CUDA rounds each of these correctly, or has nothing to round.
template <class T> DEVICE T of_sqrt(T a) { return sqrt(a); }
template <class T> DEVICE T of_recip(T a) { return T(1) / a; }
template <class T> DEVICE T of_floor(T a) { return floor(a); }
template <class T> DEVICE T of_ceil(T a) { return ceil(a); }
template <class T> DEVICE T of_round(T a) { return round(a); }
template <class T> DEVICE T of_round_ties_even(T a) { return rint(a); }
template <class T> DEVICE T of_trunc(T a) { return trunc(a); }
template <class T> DEVICE T of_fract(T a) { return a - trunc(a); }
template <class T> DEVICE T of_to_degrees(T a) { return a * T(180.0 / PI); }
template <class T> DEVICE T of_to_radians(T a) { return a * (T(PI) / T(180)); }
template <class T> DEVICE T of_copysign(T a, T sign) { return copysign(a, sign); }
template <class T> DEVICE T of_mul_add(T a, T b, T c) { return fma(a, b, c); }
template <class T> DEVICE T infinity() { return literal<T>(0x7ffull << 52, 0xffu << 23); }
template <class T> DEVICE bool of_is_nan(T a) { return a != a; }
template <class T> DEVICE bool of_is_finite(T a) { return fabs(a) < infinity<T>(); }
template <class T> DEVICE bool of_is_infinite(T a) { return fabs(a) == infinity<T>(); }
template <class T> DEVICE bool of_is_sign_negative(T a) { return bits(a) >> (8 * sizeof(T) - 1); }
template <class T> DEVICE bool of_is_sign_positive(T a) { return !of_is_sign_negative(a); }
