// How threads get their points, and how a kernel reaches its parameters. Those are all words, which `parameters.rs`
// lists in the order of the members.

using Thread = If<sizeof(Index) == 8, Word, unsigned>::Type;

struct Point { Index at[4]; };

// Along `DIM_`, so many neighbouring threads make the side of a tile, and each of them has so many points.
template <int DIM_, int TILE_ = 1, int PLANES_ = 1> struct Along {
  static constexpr int DIM = DIM_, TILE = TILE_, PLANES = PLANES_;
};

// The first overflow of a call, and its first other failure, go to the host's memory as `failures.rs` reads them.
struct Failures {
  int* claimed;
  Word (*records)[32];
  Word kernel;

  template <class... Values> DEVICE void record(bool is_overflow, int report, Values... values) const {
    if (*(volatile int*)&claimed[is_overflow] != 0 || atomicCAS(&claimed[is_overflow], 0, 1) != 0) return;
    Word* word = records[is_overflow];
    *word++ = kernel + 1;
    *word++ = Word(report);
    ((*word++ = bits(values)), ...);
  }
};

// Only notes that there was one. It stores nothing, so the compiler may move loads across a check.
struct Doubt {
  bool is_raised;
  template <class... Values> DEVICE void record(Values...) { is_raised = true; }
};

struct Box {
  long long ends[2][4];
  // The threads of the launch that work on it.
  Word first_thread, threads;
  Failures failures;

  DEVICE Index lo(int dim) const { return Index(ends[0][dim]); }
  DEVICE Index hi(int dim) const { return Index(ends[1][dim]); }

  // The first point of a thread. The axes come with the fastest first.
  template <class... Axes> DEVICE Point locate(Thread thread) const {
    Point x = {{lo(0), lo(1), lo(2), lo(3)}};
    ((x.at[Axes::DIM] += Index(thread % Axes::TILE) * Axes::PLANES, thread /= Axes::TILE), ...);
    [[maybe_unused]] int left = sizeof...(Axes);
    ((x.at[Axes::DIM] += tile(thread, Axes::DIM, Axes::TILE * Axes::PLANES, --left == 0)), ...);
    return x;
  }

  // Takes one digit off the number of a tile.
  DEVICE Index tile(Thread& number, int dim, Thread side, bool is_last) const {
    const Thread count = (Thread(hi(dim) - lo(dim)) + side - 1) / side, digit = is_last ? number : number % count;
    number /= count;
    return Index(digit * side);
  }
};

// Its axes lie along `DIMS`.
template <class T, int... DIMS> struct Array {
  T* first;
  long long strides[4];

  template <class... Subscripts> DEVICE T& operator()(Subscripts... x) const {
    return first[(Index(0) + ... + (Index(strides[DIMS]) * Index(x)))];
  }

  DEVICE T& operator[](Point x) const { return (*this)(x.at[DIMS]...); }
};

DEVICE Index index(isize a) { return Index(a.raw); }
DEVICE long long wide(isize a) { return a.raw; }

// An index from data. Where the user's code does not read, or panics, any element will do.
template <class T> DEVICE Index within(T index, usize extent) {
  return Word(index.raw) < extent.raw ? Index(index.raw) : 0;
}

template <class T> struct Store { T* target; T value; bool changes; };

template <class T> DEVICE Store<T> store(T& target, T value, bool changes) { return {&target, value, changes}; }

template <class... T> struct Stores {
  static constexpr bool ARE_DEFERRED = false;
  DEVICE void commit() const {}
};

template <class T, class... Rest> struct Stores<T, Rest...> {
  static constexpr bool ARE_DEFERRED = true;
  Store<T> first;
  Stores<Rest...> rest;

  DEVICE Stores() : first{}, rest() {}
  DEVICE Stores(Store<T> first, Store<Rest>... rest) : first(first), rest(rest...) {}

  DEVICE void commit() const {
    if (first.changes) *first.target = first.value;
    rest.commit();
  }
};

// All loads come before any store, so the compiler keeps in registers what the points share.
template <bool CAN_FAIL, int JAMMED, int PLANES, class Kernel> DEVICE void compute(const Kernel& kernel, Point first) {
  const auto point = [&](int plane) {
    Point x = first;
    x.at[JAMMED] += plane;
    return x;
  };
  typename Kernel::Results results[PLANES];
  Doubt doubt{};
#pragma unroll
  for (int plane = 0; plane < PLANES; ++plane) results[plane] = kernel.point(point(plane), doubt);
  if constexpr (CAN_FAIL) {
#pragma unroll 1
    for (int plane = 0; plane < PLANES && doubt.is_raised; ++plane) kernel.point(point(plane), kernel.box.failures);
  }
#pragma unroll
  for (int plane = 0; plane < PLANES; ++plane) results[plane].commit();
}

template <bool CAN_FAIL, class... Axes, class Kernel> DEVICE void run(const Kernel& kernel) {
  constexpr int PLANES = (1 * ... * Axes::PLANES), JAMMED = (0 + ... + (Axes::PLANES > 1 ? Axes::DIM : 0));
  // Copies and fills move plain bits, so an earlier job may have reached these elements as another type.
  asm volatile("" ::: "memory");
  const Thread thread = Thread(blockIdx.x) * blockDim.x + threadIdx.x - Thread(kernel.box.first_thread);
  if (thread >= Thread(kernel.box.threads)) return;
  Point x = kernel.box.template locate<Axes...>(thread);
  if (((Axes::TILE > 1 && x.at[Axes::DIM] >= kernel.box.hi(Axes::DIM)) || ...)) return;
  if constexpr (PLANES == 1 && !Kernel::Results::ARE_DEFERRED) {
    kernel.point(x, kernel.box.failures);
  } else if (PLANES == 1 || x.at[JAMMED] + PLANES <= kernel.box.hi(JAMMED)) {
    compute<CAN_FAIL, JAMMED, PLANES>(kernel, x);
  } else if constexpr (PLANES > 1) {
#pragma unroll 1
    for (; x.at[JAMMED] < kernel.box.hi(JAMMED); ++x.at[JAMMED]) compute<CAN_FAIL, JAMMED, 1>(kernel, x);
  }
}

template <class T> struct Copy {
  Box box;
  Array<T, 0, 1, 2, 3> to, from;
  using Results = Stores<T>;
  template <class Log> DEVICE Results point(Point x, Log&) const { return Results(store(to[x], from[x], true)); }
};

template <class T> struct Fill {
  Box box;
  Array<T, 0, 1, 2, 3> to;
  alignas(8) T value;
  using Results = Stores<T>;
  template <class Log> DEVICE Results point(Point x, Log&) const { return Results(store(to[x], value, true)); }
};
