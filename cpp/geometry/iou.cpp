// IoU on the CPU. Most pairs are far apart, so a row of the output is zeroed, and only the pairs
// whose bounds meet are measured.
#include <algorithm>
#include <bit>
#include <cstddef>

#include "base/scratch.h"
#include "geometry/back_ends.h"
#include "geometry/kernels.h"
#include "geometry/measures.h"

namespace askew::geometry {
namespace {

constexpr int64_t kTileRows = 32;
constexpr int64_t kMostTileColumns = 1024;  // Their bounds stay in the first cache.
constexpr int64_t kShapeCycles = 100;

// Measures pairs a batch at a time, and stores the results.
template <class Measure>
class Writer {
 public:
  using Shape = typename Measure::Shape;

  Writer(const Kernels& kernels, const Table& output) : kernels_(kernels), output_(output) {}

  // The shapes must last until the next flush().
  void add(const Shape& a, const Shape& b, int64_t row, int64_t column) {
    rows_[pairs_.count] = row;
    columns_[pairs_.count] = column;
    pairs_.add(a, b);
    if (pairs_.full()) flush();
  }

  void flush() {
    kernels_.measure(pairs_);
    for (int i = 0; i < pairs_.count; ++i) {
      output_.set_real(rows_[i], columns_[i], 0, pairs_.closeness[i]);
    }
    pairs_.count = 0;
  }

 private:
  const Kernels& kernels_;
  Table output_;
  Pairs<Measure> pairs_;
  FixedArray<int64_t, Pairs<Measure>::kCapacity> rows_;
  FixedArray<int64_t, Pairs<Measure>::kCapacity> columns_;
};

template <class Measure>
void aligned_iou(Context& context, const IouProblem& problem, const Kernels& kernels) {
  using Shape = typename Measure::Shape;
  constexpr int64_t kBatch = Pairs<Measure>::kCapacity;
  context.run(0, [&](std::byte* /*scratch*/) {
    Executor& executor = context.executor();
    const int workers = executor.workers_for(Checked(problem.rows) * (2 * kShapeCycles));
    executor.parallel_for(ceil_div(problem.rows, kBatch), workers, [&](int64_t task, int) {
      FixedArray<Shape, kBatch> a;
      FixedArray<Shape, kBatch> b;
      Writer<Measure> writer(kernels, problem.output);
      for (int64_t i = 0, row = task * kBatch; i < kBatch && row < problem.rows; ++i, ++row) {
        a[i] = Shape::read(problem.a, row);
        b[i] = Shape::read(problem.b, row);
        writer.add(a[i], b[i], row, 0);
      }
      writer.flush();
    });
  });
}

// The columns that a worker has prepared. It heads that worker's scratch memory.
template <class Shape>
struct Panel {
  Range columns;
  Shape* shapes;
  Bundle* bundles;
};

template <class Shape>
struct PanelLayout {
  ScratchLayout layout;
  int64_t panel = layout.add(kSizeOf<Panel<Shape>>);
  int64_t shapes;
  int64_t bundles;

  // For a whole number of bundles.
  explicit PanelLayout(int64_t columns)
      : shapes(layout.add(columns * kSizeOf<Shape>)),
        bundles(layout.add(columns / Bundle::kLanes * kSizeOf<Bundle>)) {}

  Panel<Shape>& panel_of(std::byte* scratch, int worker) const {
    return *reinterpret_cast<Panel<Shape>*>(scratch + worker * layout.bytes() + panel);
  }

  void start(std::byte* scratch, int worker) const {
    std::byte* const own = scratch + worker * layout.bytes();
    panel_of(scratch, worker) = {
        {}, reinterpret_cast<Shape*>(own + shapes), reinterpret_cast<Bundle*>(own + bundles)};
  }
};

template <class Measure, class Shape>
void prepare(Panel<Shape>& panel, const Measure& measure, const Table& shapes, Range columns) {
  panel.columns = columns;
  for (int64_t i = 0; i < round_up(columns.size(), Bundle::kLanes); ++i) {
    panel.shapes[i] = i < columns.size() ? Shape::read(shapes, columns.begin + i) : Shape{};
    panel.bundles[i / Bundle::kLanes].set(i % Bundle::kLanes, reach_of(measure, panel.shapes[i]),
                                          0);
  }
}

void clear_row(const IouProblem& problem, int64_t row, Range columns) {
  const Table& output = problem.output;
  if (!problem.has_dense_rows) {
    for (int64_t i = columns.begin; i < columns.end; ++i) output.set_real(row, i, 0, 0);
  } else if (problem.dtype == DType::kFloat32) {
    std::fill_n(&output.at<float>(row, columns.begin), columns.size(), 0.0F);
  } else {
    std::fill_n(&output.at<double>(row, columns.begin), columns.size(), 0.0);
  }
}

template <class Measure, class Shape>
void fill_tile(const IouProblem& problem, const Kernels& kernels, const Measure& measure,
               const Panel<Shape>& panel, Range rows) {
  static_assert(std::endian::native == std::endian::little);
  const int64_t width = panel.columns.size();
  FixedArray<uint64_t, kMostTileColumns / 64> near{};  // A bit for each column.
  FixedArray<Shape, kTileRows> shapes;
  Writer<Measure> writer(kernels, problem.output);
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    clear_row(problem, row, panel.columns);
    const Shape& shape = shapes[row - rows.begin] = Shape::read(problem.a, row);
    kernels.scan(panel.bundles, ceil_div(width, Bundle::kLanes), reach_of(measure, shape),
                 reinterpret_cast<uint8_t*>(near.begin()));
    for (int64_t first = 0; first < width; first += 64) {
      for (uint64_t bits = near[first / 64]; bits != 0; bits &= bits - 1) {
        const int64_t i = first + std::countr_zero(bits);
        // Bounds that have overflowed meet even the padding.
        if (i < width) writer.add(shape, panel.shapes[i], row, panel.columns.begin + i);
      }
    }
  }
  writer.flush();
}

template <class Measure>
void pairwise_iou(Context& context, const IouProblem& problem, const Kernels& kernels,
                  const Measure& measure) {
  using Shape = typename Measure::Shape;
  Executor& executor = context.executor();
  int workers = executor.workers_for(Checked(problem.rows) * problem.columns * 2 +
                                     (Checked(problem.rows) + problem.columns) * kShapeCycles);
  int64_t width = round_up(std::min(problem.columns, kMostTileColumns), Bundle::kLanes);
  const auto bytes = [&] { return workers * PanelLayout<Shape>(width).layout.bytes(); };
  while (!context.allows(bytes()) && width > Bundle::kLanes) {
    width = round_up(width / 2, Bundle::kLanes);
  }
  while (!context.allows(bytes()) && workers > 1) --workers;

  const PanelLayout<Shape> layout(width);
  const int64_t tiles_down = ceil_div(problem.rows, kTileRows);
  const int64_t tiles = tiles_down * ceil_div(problem.columns, width);
  context.run(bytes(), [&](std::byte* scratch) {
    for (int worker = 0; worker < workers; ++worker) layout.start(scratch, worker);
    executor.parallel_for(tiles, workers, [&](int64_t tile, int worker) {
      Panel<Shape>& panel = layout.panel_of(scratch, worker);
      const int64_t row = tile % tiles_down * kTileRows;
      const int64_t column = tile / tiles_down * width;
      const Range columns{column, std::min(column + width, problem.columns)};
      if (panel.columns.end != columns.end) prepare(panel, measure, problem.b, columns);
      fill_tile(problem, kernels, measure, panel, {row, std::min(row + kTileRows, problem.rows)});
    });
  });
}

}  // namespace

void iou_on_cpu(Context& context, const IouProblem& problem) {
  const Kernels kernels = simd_kernels();
  with_iou_of(problem.kind, 0, [&]<class Measure>(const Measure& measure) {
    if (problem.aligned) return aligned_iou<Measure>(context, problem, kernels);
    pairwise_iou(context, problem, kernels, measure);
  });
}

}  // namespace askew::geometry
