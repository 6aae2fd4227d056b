#include "warp/sums.cuh"

#include "runtime/launch.cuh"
#include "warp/tiles.cuh"

namespace askew::warp {
namespace {

// Sets each cell of `to` to that of `from`, or to zero if that is not given.
template <class From, class To>
__global__ void __launch_bounds__(cuda::kBlockThreads)
    fill_kernel(const Images from, const Images to, int64_t cells, const Tiles tiles) {
  for (int64_t index = cuda::first_block(); index < tiles.count; index += cuda::all_blocks()) {
    const Tile tile = tiles[index];
    tiles.for_each_pixel(tile, to.first, [&](int32_t y, int32_t x) {
      for (int64_t c = tiles.first_cell(); c < cells; c += tiles.cell_step()) {
        const auto value =
            from.given() ? From::load(from[tile.row].at(y, x, from.first.cell_offset(c))) : 0;
        *reinterpret_cast<typename To::Stored*>(to[tile.row].at(y, x, to.first.cell_offset(c))) =
            To::narrow(value);
      }
    });
  }
}

template <class From, class To>
void fill(cudaStream_t stream, const InputSums& sums, const Images& from, const Images& to) {
  const Tiles tiles((from.given() ? from : to).first, sums.images, sums.channels);
  cuda::launch_blocks(stream, tiles.count, fill_kernel<From, To>, from, to, sums.channels, tiles);
}

}  // namespace

Checked scratch_for(const InputSums& sums) {
  const Image& image = sums.gradient.first;
  if (!sums.gradient.given() || !sums.apart()) return 0;
  return Checked(sums.images) * sums.channels * image.height * image.width * sums.cell_bytes();
}

Images open_sums(cudaStream_t stream, const InputSums& sums, std::byte* scratch) {
  Images open = sums.gradient;
  if (sums.apart()) {
    Image& image = open.first;
    image.data = scratch;
    image.column_stride = sums.cell_bytes();
    image.row_stride = image.width * image.column_stride;
    image.group_stride = image.height * image.row_stride;
    open.stride = sums.channels * image.group_stride;
  }
  const auto clear =
      sums.float64 ? &fill<Plain<double>, Plain<double>> : &fill<Plain<float>, Plain<float>>;
  clear(stream, sums, {}, open);
  return open;
}

void close_sums(cudaStream_t stream, const InputSums& sums, const Images& open) {
  if (!sums.apart()) return;
  with_float_format(sums.form, [&](auto format) {
    using Cell = typename decltype(format)::In;
    const auto round =
        sums.float64 ? &fill<Plain<double>, Cell> : &fill<Plain<typename Cell::Real>, Cell>;
    round(stream, sums, open, sums.gradient);
  });
}

}  // namespace askew::warp
