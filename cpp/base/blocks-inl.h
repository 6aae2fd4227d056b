// Vectors of one or two blocks of 16 bytes, each from its own address: the step from records to a
// plane for each of their numbers.
#if defined(ASKEW_BASE_BLOCKS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASKEW_BASE_BLOCKS_INL_H
#undef ASKEW_BASE_BLOCKS_INL_H
#else
#define ASKEW_BASE_BLOCKS_INL_H
#endif

#include "base/simd-inl.h"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {

template <class T>
using BlockTag = hn::CappedTag<T, 32 / sizeof(T)>;

template <class T>
inline constexpr auto kBlockLanes = static_cast<int>(hn::MaxLanes(BlockTag<T>()));

// These leave `second` alone if a vector has one block.
template <class D, class T>
HWY_INLINE hn::Vec<D> load_blocks(D d, const T* first, [[maybe_unused]] const T* second) {
  if constexpr (kBlockLanes<T> * sizeof(T) == 16) {
    return hn::LoadU(d, first);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, hn::LoadU(half, second), hn::LoadU(half, first));
  }
}

template <class D, class T>
HWY_INLINE void store_blocks(hn::Vec<D> blocks, D d, T* first, [[maybe_unused]] T* second) {
  if constexpr (kBlockLanes<T> * sizeof(T) == 16) {
    hn::StoreU(blocks, d, first);
  } else {
    const hn::Half<D> half;
    hn::StoreU(hn::LowerHalf(half, blocks), half, first);
    hn::StoreU(hn::UpperHalf(half, blocks), half, second);
  }
}

// Stores the first block or the second past the caches, at a multiple of 16 bytes.
template <class D, class T>
HWY_INLINE void stream_block(hn::Vec<D> blocks, D d, [[maybe_unused]] int index, T* to) {
  if constexpr (kBlockLanes<T> * sizeof(T) == 16) {
    hn::Stream(blocks, d, to);
  } else {
    const hn::Half<decltype(d)> half;
    hn::Stream(index == 0 ? hn::LowerHalf(half, blocks) : hn::UpperHalf(half, blocks), half, to);
  }
}

}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
