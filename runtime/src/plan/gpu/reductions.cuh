// The accumulators of `reduce`, with the same bytes. Zero bytes have seen nothing, and no result depends on which
// thread saw which value.

template <class T, bool GREATEST> struct Extreme {
  bool found;
  T value;
  long long rank;

  DEVICE void add(T other, long long other_rank) {
    const bool beats = GREATEST ? value < other : other < value;
    if (other == other && (!found || beats || (other == value && other_rank < rank))) *this = {true, other, other_rank};
  }

  DEVICE void merge(const Extreme& other) {
    if (other.found) add(other.value, other.rank);
  }

  // No atomic operation is this wide, so each thread has a place of its own.
  DEVICE void deposit(Extreme* places, Index thread) const { places[thread] = *this; }

  DEVICE void finish(T& result, isize& detail) const {
    if constexpr (IS_FLOAT<T>) result = found ? value : literal<T>(0x7ff8ull << 48, 0x7fc0u << 16);
    else if constexpr (IS_INTEGER<T>) result = found ? value : GREATEST ? T(T::MIN) : T(T::MAX);
    else result = found ? value : !GREATEST;
    detail = isize(found ? rank : -1);
  }
};

// An integer of 128 bits.
template <class T> struct Total {
  Word low, high;

  DEVICE void add(T value, long long) {
    low += Word(value.raw);
    high += Word(low < Word(value.raw)) - Word(value.is_negative());
  }

  DEVICE void deposit(Total* total, Index) const {
    const Word before = atomicAdd(&total->low, low);
    atomicAdd(&total->high, high + Word(before + low < before));
  }

  DEVICE void finish(T& result, isize& wraps) const {
    result = T(low);
    Word above = high;
    if constexpr (T::BITS < 64) above = high << (64 - T::BITS) | low >> T::BITS;
    wraps = isize(above + Word(result.is_negative()));
  }
};

// A fixed-point number whose digits have 32 bits each, and room for carries. Bit 0 is the least subnormal.
template <class T> struct Exact {
  static constexpr int DIGITS = 68;
  long long digits[DIGITS];
  Word uncarried;
  // The sum of the infinities and NaNs.
  f64 beyond;

  DEVICE void add(f64 value, long long) {
    if (!of_is_finite(value)) {
      beyond += value;
      return;
    }
    const int exponent = int(bits(value) >> 52) & 0x7ff, place = exponent - (exponent > 0), shift = place % 32;
    const Word significand = (bits(value) & ~0ull >> 12) | Word(exponent > 0) << 52, moved = significand << shift;
    const long long sign = value < 0 ? -1 : 1;
    digits[place / 32] += sign * (long long)unsigned(moved);
    digits[place / 32 + 1] += sign * (long long)(moved >> 32);
    digits[place / 32 + 2] += sign * (long long)(significand >> 32 >> (32 - shift));
  }

  // With `int` for the digits, those above a negative sum stay zero. With `unsigned`, the last has the sign.
  template <class Digit> DEVICE void carry() {
    for (int n = 0; n + 1 < DIGITS; ++n) {
      digits[n + 1] += (digits[n] - Digit(digits[n])) >> 32;
      digits[n] = Digit(digits[n]);
    }
  }

  DEVICE void deposit(Exact* total, Index) {
    carry<int>();
    for (int n = 0; n < DIGITS; ++n)
      if (digits[n] != 0) atomicAdd((Word*)&total->digits[n], Word(digits[n]));
    if (beyond != 0) atomicAdd(&total->beyond, beyond);
  }

  // Rounds once, to nearest.
  DEVICE void finish(T& result, isize& detail) {
    carry<unsigned>();
    const bool is_negative = digits[DIGITS - 1] < 0;
    for (int n = 0; n < DIGITS && is_negative; ++n) digits[n] = -digits[n];
    carry<unsigned>();
    int top = DIGITS - 1;
    while (top > 2 && digits[top] == 0) --top;
    // The leading 64 bits. The last stands for all below it.
    const int shift = __clz(int(digits[top]));
    const Word next = Word(digits[top - 2]) << shift;
    Word leading = (Word(digits[top]) << 32 | Word(digits[top - 1])) << shift | next >> 32 | Word(unsigned(next) != 0);
    for (int n = 0; n < top - 2; ++n) leading |= Word(digits[n] != 0);
    const f64 magnitude = ldexp(f64(T(leading)), -1074 + 32 * (top - 1) - shift);
    result = T(beyond != 0 ? beyond : is_negative ? -magnitude : magnitude);
    detail = isize(0);
  }
};

// The first result is a `foehn::Sum`.
template <class T> struct AddToSum : Exact<T> {
  DEVICE void finish(T& result, isize&) const {
    Exact<T>& sum = *(Exact<T>*)&result;
    for (int n = 0; n < sum.DIGITS; ++n) sum.digits[n] += this->digits[n];
    sum.beyond += this->beyond;
    sum.template carry<unsigned>();
    sum.uncarried = 0;
  }
};

// Each thread folds a share of the points, which are numbered along the axes.
template <class Accumulator, class T, class... Axes> struct Accumulate {
  Box box, points;
  Array<T, 0, 1, 2, 3> values;
  Word first_rank, rank_strides[4];
  Accumulator* places;
  using Results = Stores<>;

  template <class Log> DEVICE Results point(Point thread, Log&) const {
    Accumulator own{};
#pragma unroll 4
    for (Thread n = Thread(thread.at[3]); n < Thread(points.threads); n += Thread(box.threads)) {
      const Point x = points.locate<Axes...>(n);
      Word rank = first_rank;
      for (int dim = 0; dim < 4; ++dim) rank += Word(x.at[dim]) * rank_strides[dim];
      own.add(values[x], (long long)rank);
    }
    own.deposit(places, thread.at[3]);
    return {};
  }
};

// Folds `count` places into as many as there are threads.
template <class Accumulator> struct Merge {
  Box box;
  Accumulator *to, *from;
  Word count;
  using Results = Stores<>;

  template <class Log> DEVICE Results point(Point thread, Log&) const {
    Accumulator own = to[thread.at[3]];
#pragma unroll 8
    for (Word n = Word(thread.at[3]); n < count; n += box.threads) own.merge(Accumulator(from[n]));
    to[thread.at[3]] = own;
    return {};
  }
};

template <class Accumulator, class T> struct Finish {
  Box box;
  Array<T, 0, 1, 2, 3> result;
  Array<isize, 0, 1, 2, 3> detail;
  Accumulator* total;
  using Results = Stores<>;

  template <class Log> DEVICE Results point(Point x, Log&) const {
    Accumulator own = *total;
    *total = Accumulator{};
    own.finish(result[x], detail[x]);
    return {};
  }
};
