#include "f32_kernels.h"

#include <algorithm>
#include <cstring>
#include <memory>

// Floats in a vector register. Tests set it, to check each width on any CPU.
#ifndef XLA_AOT_LANES
#if defined(__AVX512F__)
#define XLA_AOT_LANES 16
#elif defined(__AVX__)
#define XLA_AOT_LANES 8
#else
#define XLA_AOT_LANES 4
#endif
#endif

namespace xla_aot {
namespace {

constexpr int kLanes = XLA_AOT_LANES;
typedef float Vector __attribute__((vector_size(kLanes * sizeof(float)), aligned(sizeof(float))));

// A tile of the result stays in registers: 12 of AVX2's 16, or 24 of AVX-512's 32.
constexpr int kTileRows = kLanes == 16 ? 12 : 6;
constexpr int kTileColumns = 2 * kLanes;
// A block of the right operand stays in the L2 cache, and a tile's rows of the left one in L1.
// With few rows, the time goes on fetching blocks, and small ones arrive more evenly.
struct BlockSize {
  int64_t floats, columns;
};
constexpr BlockSize kLargeBlock{48 * 1024, 256}, kSmallBlock{12 * 1024, 128};
constexpr int64_t kFewRows = 96;
constexpr int64_t kBlockDepth = 576;
constexpr int64_t kCacheLineFloats = 16;
// Below this many multiplications, waking a thread costs more than it gains.
constexpr int64_t kWorkPerThread = 1 << 20;

struct Range {
  int64_t start, size;
};

int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }

// Part `index` of `parts` nearly equal ones, each of which starts at a multiple of `unit`.
Range Part(Range whole, int64_t parts, int64_t index, int64_t unit = 1) {
  const int64_t units = CeilDiv(whole.size, unit);
  const int64_t start = units * index / parts * unit;
  const int64_t end = std::min(units * (index + 1) / parts * unit, whole.size);
  return {whole.start + start, end - start};
}

// Copies a block into panels of kTileColumns columns, the last one padded with zeros.
void Pack(float* panels, const float* matrix, int64_t stride, Range depth, Range columns) {
  for (int64_t k = 0; k < depth.size; ++k) {
    const float* row = matrix + (depth.start + k) * stride + columns.start;
    for (int64_t column = 0; column < columns.size; column += kTileColumns) {
      float* to = panels + column * depth.size + k * kTileColumns;
      if (columns.size - column >= kTileColumns) {
        std::memcpy(to, row + column, kTileColumns * sizeof(float));
      } else {
        std::fill(std::copy(row + column, row + columns.size, to), to + kTileColumns, 0.0f);
      }
    }
  }
}

// Asks for the next block a few rows at a time, so that it arrives while this one is multiplied.
struct Prefetcher {
  const float* row;
  int64_t rows_left, rows_per_step, columns, stride;

  void Step() {
    for (int64_t i = 0; i < rows_per_step && rows_left > 0; ++i, --rows_left, row += stride) {
      for (int64_t column = 0; column < columns; column += kCacheLineFloats) {
        __builtin_prefetch(row + column, /*write=*/0, /*locality=*/2);
      }
    }
  }
};

// Multiplies `height` rows by one panel, and writes or adds `width` columns of the result.
template <int kRows = kTileRows>
void Tile(int height, int64_t width, int64_t depth, const float* const* left, const float* panel,
          float* out, int64_t stride, bool add) {
  if constexpr (kRows > 1) {
    if (height < kRows) return Tile<kRows - 1>(height, width, depth, left, panel, out, stride, add);
  }
  Vector sums[kRows][2] = {};
  const Vector* right = reinterpret_cast<const Vector*>(panel);
#pragma GCC unroll 2
  for (int64_t k = 0; k < depth; ++k) {
#pragma GCC unroll 12
    for (int row = 0; row < kRows; ++row) {
      sums[row][0] += left[row][k] * right[2 * k];
      sums[row][1] += left[row][k] * right[2 * k + 1];
    }
  }
#pragma GCC unroll 12
  for (int row = 0; row < kRows; ++row, out += stride) {
    if (width >= kTileColumns) {
      Vector* to = reinterpret_cast<Vector*>(out);
      to[0] = add ? to[0] + sums[row][0] : sums[row][0];
      to[1] = add ? to[1] + sums[row][1] : sums[row][1];
    } else {
      const Vector pair[2] = {sums[row][0], sums[row][1]};
      const float* sum = reinterpret_cast<const float*>(pair);
      for (int64_t i = 0; i < width; ++i) out[i] = add ? out[i] + sum[i] : sum[i];
    }
  }
}

// One thread's share. left(row, depth, scratch) gives that stretch of a row of the left operand.
template <typename Left>
void MultiplyPart(float* out, const Left& left, const float* right, int64_t stride, Range rows,
                  Range columns, int64_t depth) {
  struct alignas(64) Buffers {
    float panels[kLargeBlock.floats];
    float rows[kTileRows][kBlockDepth];
  };
  const std::unique_ptr<Buffers> buffers(new Buffers);
  // Of even height: a last tile of a row or two would wait on its own sums.
  const int64_t tiles = CeilDiv(rows.size, kTileRows);
  const BlockSize limit = rows.size <= kFewRows ? kSmallBlock : kLargeBlock;
  const int64_t across = CeilDiv(columns.size, limit.columns);
  for (int64_t i = 0; i < across; ++i) {
    const Range block = Part(columns, across, i, kTileColumns);
    const int64_t padded = CeilDiv(block.size, kTileColumns) * kTileColumns;
    const int64_t down = CeilDiv(depth, std::min(kBlockDepth, limit.floats / padded));
    for (int64_t j = 0; j < down; ++j) {
      const Range ks = Part({0, depth}, down, j);
      Pack(buffers->panels, right, stride, ks, block);
      const int64_t next = ks.start + ks.size, next_size = std::min(ks.size, depth - next);
      Prefetcher ahead{right + next * stride + block.start, next_size,
                       CeilDiv(next_size, tiles * padded / kTileColumns), block.size, stride};
      for (int64_t tile = 0; tile < tiles; ++tile) {
        const auto [row, height] = Part(rows, tiles, tile);
        const float* tile_rows[kTileRows];
        for (int r = 0; r < height; ++r) tile_rows[r] = left(row + r, ks, buffers->rows[r]);
        for (int64_t column = 0; column < block.size; column += kTileColumns) {
          ahead.Step();
          Tile(height, block.size - column, ks.size, tile_rows, buffers->panels + column * ks.size,
               out + row * stride + block.start + column, stride, /*add=*/j > 0);
        }
      }
    }
  }
}

template <typename Left>
void Multiply(const Workers& workers, float* out, const Left& left, const float* right,
              int64_t rows, int64_t columns, int64_t depth) {
  const int64_t work = rows * columns * depth;
  if (work == 0) {
    std::fill_n(out, rows * columns, 0.0f);
    return;
  }
  // Each thread packs the columns that it uses, so with few rows it is the columns that are shared.
  const bool by_rows = rows >= columns;
  const int64_t tiles = by_rows ? CeilDiv(rows, kTileRows) : CeilDiv(columns, kTileColumns);
  const int parts = std::min<int64_t>({workers.threads, tiles, CeilDiv(work, kWorkPerThread)});
  const auto task = [&](int index) {
    Range my_rows{0, rows}, my_columns{0, columns};
    Range& shared = by_rows ? my_rows : my_columns;
    shared = Part(shared, parts, index, by_rows ? kTileRows : kTileColumns);
    MultiplyPart(out, left, right, columns, my_rows, my_columns, depth);
  };
  parts == 1 ? task(0) : workers.run(parts, task);
}

// Row (image, y, x) of a convolution's left operand is the patch under the kernel there.
struct Patches {
  const float* input;
  Axis y, x;
  int64_t channels;

  const float* operator()(int64_t row, Range ks, float* scratch) const {
    const int64_t line = row / x.output, image = line / y.output;
    const int64_t top = (line - image * y.output) * y.stride - y.padding;
    const int64_t left = (row - line * x.output) * x.stride - x.padding;
    // Away from the edges, a whole line of the kernel reads one stretch of the input.
    const bool whole = x.dilation == 1 && left >= 0 && left + x.kernel <= x.input;
    const int64_t taps = whole ? 1 : x.kernel, length = whole ? x.kernel * channels : channels;
    const int64_t first = ks.start / length;
    int64_t offset = ks.start - first * length, tap_y = first / taps, tap_x = first - tap_y * taps;
    for (int64_t done = 0; done < ks.size; offset = 0) {
      const int64_t count = std::min(length - offset, ks.size - done);
      const int64_t at_y = top + tap_y * y.dilation, at_x = left + tap_x * x.dilation;
      if (at_y >= 0 && at_y < y.input && at_x >= 0 && at_x < x.input) {
        const float* from = input + ((image * y.input + at_y) * x.input + at_x) * channels + offset;
        if (count == ks.size) return from;
        std::copy_n(from, count, scratch + done);
      } else {
        std::fill_n(scratch + done, count, 0.0f);
      }
      done += count;
      if (++tap_x == taps) tap_x = 0, ++tap_y;
    }
    return scratch;
  }
};

}  // namespace

void MatMul(const Workers& workers, float* out, const float* left, const float* right,
            int64_t rows, int64_t columns, int64_t depth) {
  const auto row_of = [=](int64_t row, Range ks, float*) { return left + row * depth + ks.start; };
  Multiply(workers, out, row_of, right, rows, columns, depth);
}

void Conv2D(const Workers& workers, float* out, const float* input, const float* kernel,
            int64_t batch, Axis y, Axis x, int64_t channels, int64_t filters) {
  Multiply(workers, out, Patches{input, y, x, channels}, kernel, batch * y.output * x.output,
           filters, y.kernel * x.kernel * channels);
}

}  // namespace xla_aot
