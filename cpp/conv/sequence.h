// A call as a sequence of steps, on either device, with one block of scratch memory.
//
// A *recipe* is a function that takes a Sequence and hands it the call's steps in order. It is
// called twice: once to plan them all, which is where a call can fail, and once to run them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "base/checks.h"
#include "base/context.h"
#include "conv/primitives.h"

namespace askew::conv {

class Sequence {
 public:
  // The scratch memory that perform() would ask for.
  template <class Recipe>
  static int64_t measure(Context& context, int64_t kept_bytes, const Recipe& recipe) {
    if (Checked(kept_bytes).overflowed()) return kept_bytes;
    Sequence planner(context, kept_bytes);
    recipe(planner);
    return (Checked(kept_bytes) + planner.most_).value();
  }

  // `kept_bytes` are for the recipe's own use from step to step: whole cache lines, as from a
  // ScratchLayout. `bytes` are what measure() gave.
  template <class Recipe>
  static void perform(Context& context, int64_t kept_bytes, int64_t bytes, const Recipe& recipe) {
    const auto work = [&](std::byte* memory) {
      Sequence runner(context, memory, {memory + kept_bytes, bytes - kept_bytes});
      recipe(runner);
    };
    (context.device().is_cuda() ? gpu::execute : cpu::execute)(context, bytes, erased(work));
  }

  template <class Recipe>
  static void perform(Context& context, int64_t kept_bytes, const Recipe& recipe) {
    perform(context, kept_bytes, measure(context, kept_bytes, recipe), recipe);
  }

  // Makes a layer: runs a recipe that only packs and fills, and gives the memory that it kept.
  template <class Recipe>
  static std::shared_ptr<void> prepare(Context& context, int64_t kept_bytes, const Recipe& recipe) {
    const auto work = [&](std::byte* memory) {
      Sequence runner(context, memory, {});
      recipe(runner);
    };
    return (context.device().is_cuda() ? gpu::prepare : cpu::prepare)(context, kept_bytes,
                                                                      erased(work));
  }

  // While planning, this is an address with no memory behind it.
  std::byte* kept() const { return kept_; }
  Device device() const { return context_.device(); }

  // A Forward, a WeightGradient or a BiasGradient.
  template <class Step>
  void add(const Step& step) {
    const bool on_gpu = device().is_cuda();
    if (planning_) {
      const int64_t budget = scratch_.bytes;
      most_ = std::max(
          most_, on_gpu ? gpu::plan(context_, step, budget) : cpu::plan(context_, step, budget));
    } else {
      on_gpu ? gpu::run(context_, step, scratch_) : cpu::run(context_, step, scratch_);
    }
  }

  void pack(const Packing& packing, const Weights& weights, std::byte* packed);
  void fill(const View& output, const View* bias);

 private:
  Sequence(Context& context, int64_t kept_bytes);  // Plans.
  Sequence(Context& context, std::byte* kept, Memory scratch)
      : context_(context), planning_(false), kept_(kept), scratch_(scratch) {}

  template <class Body>
  static Work erased(const Body& body) {
    return {&body, [](const void* state, std::byte* memory) {
              (*static_cast<const Body*>(state))(memory);
            }};
  }

  Context& context_;
  bool planning_;
  std::byte* kept_;
  Memory scratch_;    // For each step in turn. While planning, its bytes are the budget.
  int64_t most_ = 0;  // That any step has planned for.
};

// Whole cache lines, or the largest int64_t if they overflow.
int64_t packed_bytes(Device device, const Packing& packing);

DType intermediate_dtype(Device device, DType dtype);

// A whole call that writes zeros to views of rank 1 or 4: an empty batch's weight gradients.
void write_zeros(Context& context, Views views);

}  // namespace askew::conv
