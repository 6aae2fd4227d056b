// mmdeploy's NMSRotated: suppression for each image and class, among the boxes that score enough.
#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "askew/geometry.h"
#include "operator.h"

namespace askew::ort {
namespace {

using Box = std::array<float, 5>;
using Selection = std::array<int64_t, 3>;  // Image, class, box.

// The boxes of one image and class that pass the threshold. One call reuses the memory for all.
class Candidates {
 public:
  explicit Candidates(int64_t most)
      : boxes_(static_cast<size_t>(most)),
        scores_(boxes_.size()),
        places_(boxes_.size()),
        kept_(boxes_.size()) {}

  void gather(const float* boxes, const float* scores, float threshold) {
    size_t count = 0;
    for (size_t i = 0; i < boxes_.size(); ++i) {
      if (scores[i] > threshold) {
        std::copy_n(boxes + 5 * i, 5, boxes_[count].begin());
        scores_[count] = scores[i];
        places_[count++] = static_cast<int64_t>(i);
      }
    }
    count_ = static_cast<int64_t>(count);
  }

  // The places of those that are kept, best first.
  std::span<const int64_t> suppress(askew_context* context, const askew_nms_options& options) {
    if (count_ == 0) return {};
    int64_t kept_count = 0;
    const askew_shape list = {1, {count_}};
    const Tensor boxes(boxes_.data(), ASKEW_DTYPE_FLOAT32, {2, {count_, 5}},
                       ASKEW_ACCESS_READ_ONLY);
    const Tensor scores(scores_.data(), ASKEW_DTYPE_FLOAT32, list, ASKEW_ACCESS_READ_ONLY);
    const Tensor indices(kept_.data(), ASKEW_DTYPE_INT64, list, ASKEW_ACCESS_READ_WRITE);
    const Tensor count(&kept_count, ASKEW_DTYPE_INT64, {}, ASKEW_ACCESS_READ_WRITE);
    check(askew_nms_rotated(context, boxes.handle(), scores.handle(), nullptr, &options,
                            indices.handle(), count.handle()));
    const std::span kept(kept_.data(), static_cast<size_t>(kept_count));
    for (int64_t& index : kept) index = places_[static_cast<size_t>(index)];
    return kept;
  }

 private:
  std::vector<Box> boxes_;
  std::vector<float> scores_;
  std::vector<int64_t> places_;  // Among all of the image's boxes.
  std::vector<int64_t> kept_;
  int64_t count_ = 0;
};

class NmsRotated final : public Kernel {
 public:
  explicit NmsRotated(const Node& node) : score_threshold_(node.real("score_threshold")) {
    if (std::isnan(score_threshold_)) reject("score_threshold", "a number", "NaN");
    const float overlap = node.real("iou_threshold");
    if (std::isnan(overlap) || overlap < 0 || overlap > 1) {
      reject("iou_threshold", "0 to 1", std::to_string(overlap));
    }
    options_.iou_threshold = overlap;
  }

  void run(const Call& call) const override {
    const Tensor boxes = call.input(0, "boxes");
    const Tensor scores = call.input(1, "scores");
    check_shapes(boxes.shape(), scores.shape());
    const std::vector<Selection> selected = select(call.context(), boxes, scores);
    const Tensor output = call.output({2, {std::ssize(selected), 3}});
    auto* next = output.data<int64_t>();
    for (const Selection& row : selected) next = std::ranges::copy(row, next).out;
  }

 private:
  static void check_shapes(const askew_shape& boxes, const askew_shape& scores) {
    if (boxes.rank != 3 || boxes.sizes[2] != 5) reject("boxes", "[N,B,5]", text_of(boxes));
    if (scores.rank != 3 || scores.sizes[0] != boxes.sizes[0] ||
        scores.sizes[2] != boxes.sizes[1]) {
      reject(
          "scores",
          '[' + std::to_string(boxes.sizes[0]) + ",classes," + std::to_string(boxes.sizes[1]) + ']',
          text_of(scores));
    }
  }

  std::vector<Selection> select(askew_context* context, const Tensor& boxes,
                                const Tensor& scores) const {
    const int64_t images = scores.shape().sizes[0];
    const int64_t classes = scores.shape().sizes[1];
    const int64_t count = scores.shape().sizes[2];
    // An empty tensor's other sizes may be huge.
    if (images == 0 || classes == 0 || count == 0) return {};
    std::vector<Selection> selected;
    Candidates candidates(count);
    for (int64_t image = 0; image < images; ++image) {
      for (int64_t label = 0; label < classes; ++label) {
        candidates.gather(boxes.data<const float>() + image * count * 5,
                          scores.data<const float>() + (image * classes + label) * count,
                          score_threshold_);
        for (const int64_t box : candidates.suppress(context, options_)) {
          selected.push_back({image, label, box});
        }
      }
    }
    return selected;
  }

  float score_threshold_;
  askew_nms_options options_ = ASKEW_NMS_OPTIONS_INIT;
};

Axes output_axes(const Inference& /*node*/) { return {Axis{}, Axis{3}}; }

}  // namespace

const Operator kNmsRotated = {.name = "NMSRotated",
                              .required_inputs = 2,
                              .optional_inputs = 0,
                              .types = Types::kFloat32ToInt64,
                              .create = create<NmsRotated>,
                              .output_axes = output_axes};

}  // namespace askew::ort
