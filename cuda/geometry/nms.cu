// Suppression, a chunk of ranks at a time and with no wait for the host. One kernel compares a
// chunk with all before it and with itself, and one block then settles it in order.
#include <algorithm>
#include <bit>
#include <cmath>

#include "base/scratch.h"
#include "geometry/back_ends.h"
#include "geometry/plan.h"
#include "runtime/launch.cuh"
#include "runtime/queue.h"

namespace askew::geometry {
namespace {

using cuda::all_threads;
using cuda::first_thread;
using cuda::kBlockThreads;
using cuda::thread_in_block;

// A bit for each of 64 consecutive ranks.
using Word = uint64_t;
constexpr int kWordRanks = 64;
constexpr int kChunkRanks = 1024;
constexpr uint64_t kNoScore = ~uint64_t{0};

// All but `keys` are in order of rank. Entries with no score rank last, and start as struck.
struct State {
  uint64_t* keys;  // They rise as the score falls.
  int32_t* order;
  bool* struck;
  Word* kept;
  Word*
      covers;  // For each word of the chunk and each of its entries, the ranks there that cover it.
};

__global__ void start_kernel(const __grid_constant__ NmsProblem problem, const State state) {
  if (first_thread() == 0) problem.count.at<int64_t>(0) = 0;
  for (int64_t i = first_thread(); i < problem.capacity; i += all_threads()) {
    problem.indices.at<int64_t>(i) = -1;
  }
  for (int64_t i = first_thread(); i < problem.entries; i += all_threads()) {
    const double score = problem.scores.real(i, 0, 0) + 0.0;  // -0 becomes 0.
    const auto bits = std::bit_cast<uint64_t>(score);
    const uint64_t key = bits >> 63 != 0 ? bits : bits ^ kNoScore >> 1;
    state.keys[i] = std::isnan(score) ? kNoScore : key;
  }
}

// An entry's rank is the number that come before it. That costs less than the comparisons below.
__global__ void rank_kernel(int32_t entries, const State state) {
  for (int64_t index = first_thread(); index < entries; index += all_threads()) {
    const uint64_t key = state.keys[index];
    int32_t rank = 0;
    for (int32_t other = 0; other < entries; ++other) {
      const uint64_t other_key = state.keys[other];
      const bool earlier = other < index ? other_key <= key : other_key < key;
      rank += earlier ? 1 : 0;
    }
    state.order[rank] = static_cast<int32_t>(index);
    state.struck[rank] = key == kNoScore;
  }
}

__device__ bool is_full(const NmsProblem& problem) {
  return problem.count.at<int64_t>(0) >= problem.max_kept;
}

// A thread compares one entry of the chunk with one word of earlier ranks. A warp shares the word.
template <class Measure>
__global__ void __launch_bounds__(kBlockThreads, 1)
    compare_kernel(const __grid_constant__ NmsProblem problem, const State state,
                   const Prepared<typename Measure::Shape> list, double bar, Range chunk) {
  if (is_full(problem)) return;
  const auto label_of = [&](int64_t rank) {
    return problem.labels.given() ? problem.labels.integer(state.order[rank]) : 0;
  };
  const int64_t words = ceil_div(chunk.end, kWordRanks);
  for (int64_t item = first_thread(); item < words * kChunkRanks; item += all_threads()) {
    const int64_t first = item / kChunkRanks * kWordRanks;
    const int64_t rank = chunk.begin + item % kChunkRanks;
    if (rank >= chunk.end || rank < first) continue;
    // Whether it is yet to be seen which of the word's entries may suppress.
    const bool open = Measure::kGreedy && first >= chunk.begin;
    const Reach reach = list.reaches[rank];
    Word near = 0;
    for (int i = 0; i < kWordRanks && first + i < rank; ++i) {
      if (reach.meets(list.reaches[first + i])) near |= Word{1} << i;
    }
    if (Measure::kGreedy && !open) near &= state.kept[first / kWordRanks];

    Word covering = 0;
    for (; near != 0 && (open || covering == 0); near &= near - 1) {
      const int i = __ffsll(static_cast<long long>(near)) - 1;
      if (label_of(first + i) != label_of(rank)) continue;
      const auto* const a = list.shapes + first + i;
      const auto* const b = list.shapes + rank;
      const bool exchange = out_of_order(*a, *b);
      if (Measure::closeness(*(exchange ? b : a), *(exchange ? a : b)) > bar)
        covering |= Word{1} << i;
    }
    if (open) {
      state.covers[item - chunk.begin / kWordRanks * kChunkRanks] = covering;
    } else if (covering != 0) {
      state.struck[rank] = true;  // Other threads may write the same.
    }
  }
}

// For one block. One thread settles a word, then all strike what its kept entries cover.
__global__ void settle_kernel(const __grid_constant__ NmsProblem problem, const State state,
                              bool greedy, Range chunk) {
  __shared__ Word covering[kWordRanks];
  __shared__ int32_t indices[kWordRanks];  // Negative for those that are struck.
  __shared__ Word kept;
  if (is_full(problem)) return;
  int64_t count = problem.count.at<int64_t>(0);
  for (int64_t first = chunk.begin; first < chunk.end; first += kWordRanks) {
    const Word* const covers = state.covers + (first - chunk.begin) / kWordRanks * kChunkRanks;
    if (const int64_t rank = first + thread_in_block(); thread_in_block() < kWordRanks) {
      const bool standing = rank < chunk.end && !state.struck[rank];
      indices[thread_in_block()] = standing ? state.order[rank] : -1;
      covering[thread_in_block()] = standing && greedy ? covers[rank - chunk.begin] : 0;
    }
    __syncthreads();
    if (thread_in_block() == 0) {
      Word word = 0;
      for (int i = 0; i < kWordRanks && count < problem.max_kept; ++i) {
        if (indices[i] < 0 || (covering[i] & word) != 0) continue;
        word |= Word{1} << i;
        if (count < problem.capacity) problem.indices.at<int64_t>(count) = indices[i];
        ++count;
      }
      state.kept[first / kWordRanks] = word;
      kept = word;
      problem.count.at<int64_t>(0) = count;
    }
    __syncthreads();
    for (int64_t rank = first + kWordRanks + thread_in_block(); greedy && rank < chunk.end;
         rank += kBlockThreads) {
      if ((covers[rank - chunk.begin] & kept) != 0) state.struck[rank] = true;
    }
    __syncthreads();
  }
}

template <class Measure>
void suppress(Context& context, const NmsProblem& problem, const Measure& measure) {
  using List = Prepared<typename Measure::Shape>;
  const int64_t entries = problem.entries;
  const int64_t words = ceil_div(entries, kWordRanks);
  ScratchLayout layout;
  const int64_t shapes = layout.add(List::bytes(entries));
  const int64_t keys = layout.add(entries * kSizeOf<uint64_t>);
  const int64_t order = layout.add(entries * kSizeOf<int32_t>);
  const int64_t struck = layout.add(entries * kSizeOf<bool>);
  const int64_t kept = layout.add(words * kSizeOf<Word>);
  const int64_t covers =
      layout.add(std::min<int64_t>(words, kChunkRanks / kWordRanks) * kChunkRanks * kSizeOf<Word>);

  cuda::run(context, layout.bytes(), [&](cudaStream_t stream, std::byte* scratch) {
    const State state{
        reinterpret_cast<uint64_t*>(scratch + keys), reinterpret_cast<int32_t*>(scratch + order),
        reinterpret_cast<bool*>(scratch + struck), reinterpret_cast<Word*>(scratch + kept),
        reinterpret_cast<Word*>(scratch + covers)};
    const List list = List::at(scratch + shapes, entries);
    cuda::launch_threads(stream, std::max({entries, problem.capacity, int64_t{1}}), start_kernel,
                         problem, state);
    cuda::launch_threads(stream, entries, rank_kernel, problem.entries, state);
    prepare_shapes(stream, measure, problem.shapes, {0, entries}, state.order, list);
    for (int64_t first = 0; first < entries; first += kChunkRanks) {
      const Range chunk{first, std::min(first + kChunkRanks, entries)};
      cuda::launch_threads(stream, ceil_div(chunk.end, kWordRanks) * kChunkRanks,
                           compare_kernel<Measure>, problem, state, list, measure.bar, chunk);
      cuda::launch_blocks(stream, 1, settle_kernel, problem, state, Measure::kGreedy, chunk);
    }
  });
}

}  // namespace

void nms_on_gpu(Context& context, const NmsProblem& problem) {
  with_measure_of(problem, [&](const auto& measure) { suppress(context, problem, measure); });
}

}  // namespace askew::geometry
