// The target of tensor handles, copies and DLPack. Its reference is a list of the elements' places.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "fuzz/targets.h"
#include "fuzz/trial.h"
#include "runtime/dlpack_structs.h"
#include "support/dtype.h"
#include "support/pages.h"

namespace askew::test::fuzz {
namespace {

// The elements of the buffer that views are made of.
constexpr int64_t kElements = 512;

void require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::runtime_error(otherwise + "; the last error is: " + askew_last_error());
}

// The arguments that describe a view. They may be anything.
struct View : Placement {
  int64_t rank = 0;
  bool has_strides = true;

  [[nodiscard]] askew_shape c_shape() const {
    askew_shape result = to_shape(shape);
    result.rank = rank;
    return result;
  }
  [[nodiscard]] const int64_t* c_strides() const { return has_strides ? strides.data() : nullptr; }
  [[nodiscard]] bool is_empty() const { return std::count(shape.begin(), shape.end(), 0) > 0; }

  // In floating point, which cannot overflow here.
  [[nodiscard]] double reach(int64_t sign) const {
    double sum = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const double step = static_cast<double>(strides[axis]) * static_cast<double>(sign);
      sum += std::max(step * (static_cast<double>(shape[axis]) - 1), 0.0);
    }
    return sum;
  }
  [[nodiscard]] double count() const {
    double product = 1;
    for (const int64_t size : shape) product *= std::max(static_cast<double>(size), 1.0);
    return product;
  }
  [[nodiscard]] bool is_well_formed() const {
    return rank == std::ssize(shape) &&
           std::none_of(shape.begin(), shape.end(), [](int64_t size) { return size < 0; });
  }
  [[nodiscard]] bool is_inside() const {
    const auto first = static_cast<double>(origin);
    return is_empty() || (first - reach(-1) >= 0 && first + reach(1) < kElements);
  }
  [[nodiscard]] std::string text() const {
    return to_text(shape) + " of rank " + std::to_string(rank) + ", strides " + to_text(strides) +
           " from " + std::to_string(origin);
  }
};

// Mostly inside the buffer. It may overlap itself.
View random_view(const Dims& shape, Random& random) {
  View view{place(Array(shape), random.pick(kOutputLayouts)), std::ssize(shape)};
  const int64_t way = random.integer(0, 3);
  for (int64_t& stride : view.strides) {
    if (way == 0) stride = random.integer(-24, 24);
    if (way == 1 && random.one_in(3)) stride *= random.pick({-1, 0, 2, 3});
  }
  const auto spare =
      static_cast<int64_t>(std::max(kElements - 1 - view.reach(-1) - view.reach(1), 0.0));
  view.origin = static_cast<int64_t>(view.reach(-1)) +
                random.pick<int64_t>({0, spare, random.integer(0, spare)});
  return view;
}

Dims random_shape(Random& random) {
  Dims shape(static_cast<size_t>(random.pick({0, 1, 1, 2, 2, 3, 3, 4, 5, 8})));
  int64_t room = 200;
  for (int64_t& size : shape) {
    size =
        random.one_in(40) ? 0 : random.integer(1, std::min<int64_t>(room, random.pick({2, 5, 40})));
    room /= std::max<int64_t>(size, 1);
  }
  return shape;
}

View wild_view(Random& random) {
  View view = random_view(random_shape(random), random);
  for (int64_t i = random.integer(0, 3); i > 0 && !view.shape.empty(); --i) {
    Dims& list = random.one_in(2) ? view.shape : view.strides;
    list[static_cast<size_t>(random.integer(0, view.rank - 1))] = extreme_integer(random);
  }
  if (random.one_in(8)) view.origin = extreme_integer(random);
  if (random.one_in(20)) view.rank = random.pick<int64_t>({-1, 9, INT32_MIN, INT32_MAX});
  if (view.is_well_formed() && view.count() < 1e9 && random.one_in(4)) {
    view.has_strides = false;
    int64_t stride = 1;
    for (size_t axis = view.shape.size(); axis-- > 0;) {
      view.strides[axis] = stride;
      stride *= std::max<int64_t>(view.shape[axis], 1);
    }
  }
  return view;
}

// Random bytes that end at a guard page.
struct Buffer {
  askew_dtype dtype;
  int64_t item = codec(dtype).size;
  GuardedPages pages{static_cast<size_t>(kElements * item)};
  std::span<std::byte> bytes = pages.bytes().last(static_cast<size_t>(kElements * item));

  explicit Buffer(Random& random) : dtype(random.pick(kAllDtypes)) {
    const int most = dtype == ASKEW_DTYPE_BOOL ? 2 : 256;
    for (std::byte& byte : bytes)
      byte = static_cast<std::byte>(static_cast<int>(random.real(0, most)));
  }

  [[nodiscard]] std::byte* at(int64_t element) const { return bytes.data() + element * item; }
};

// A view that is malformed or cannot be addressed is refused, and one of modest size is not.
bool check_creation(askew_status status, const askew_tensor* tensor, const View& view,
                    const Buffer& buffer, bool must_fail, bool may_fail) {
  const double span = view.is_empty() ? 0 : view.reach(-1) + view.reach(1);
  must_fail = must_fail || !view.is_well_formed() || span > 0x1p63 ||
              (!view.is_empty() && view.count() > 0x1p63);
  if (status != ASKEW_OK) {
    // Where the heap lies low, a view can reach below address 0.
    const auto address = static_cast<double>(reinterpret_cast<uintptr_t>(buffer.bytes.data()));
    may_fail = may_fail || view.reach(-1) * static_cast<double>(buffer.item) > address;
    require(must_fail || may_fail || span > 0x1p40 || view.count() > 0x1p40,
            "refused " + view.text());
    require(
        tensor == nullptr && fails(status, status, {}).passed && status <= ASKEW_ERROR_UNSUPPORTED,
        "a bad refusal of " + view.text());
    return false;
  }
  require(!must_fail, "accepted " + view.text());
  require(shape_of(tensor) == view.shape && askew_tensor_dtype(tensor) == buffer.dtype &&
              (view.is_empty() || (strides_of(tensor) == view.strides &&
                                   askew_tensor_data(tensor) == buffer.at(view.origin))),
          "another handle than " + view.text());
  return true;
}

// Copies the tensor out, and compares it with the elements that the view names.
void check_elements(const askew_tensor* tensor, const View& view, const Buffer& buffer) {
  if (!view.is_inside() || view.count() > 4096) return;
  const Context context = make_cpu_context(1);
  const Tensor dense = make_tensor(context, buffer.dtype, view.shape);
  must(askew_tensor_copy(context.get(), tensor, dense.get()));
  if (view.is_empty()) return;
  const auto* next = static_cast<const std::byte*>(askew_tensor_data(dense.get()));
  for (const int64_t position : view.positions()) {
    require(std::equal(next, next + buffer.item, buffer.at(position)),
            "a wrong copy of " + view.text());
    next += buffer.item;
  }
}

// Exports the tensor, frees it, and imports it again.
Tensor round_trip(Tensor tensor, Random& random) {
  const askew_access access = askew_tensor_access(tensor.get());
  Tensor imported;
  if (access == ASKEW_ACCESS_READ_WRITE && random.one_in(2)) {
    DLManagedTensor* managed = nullptr;
    must(askew_tensor_to_dlpack_legacy(tensor.get(), &managed));
    tensor.reset();
    must(askew_tensor_from_dlpack_legacy(managed, Out(imported)));
  } else {
    DLManagedTensorVersioned* managed = nullptr;
    must(askew_tensor_to_dlpack(tensor.get(), &managed));
    tensor.reset();
    must(askew_tensor_from_dlpack(managed, Out(imported)));
  }
  require(askew_tensor_access(imported.get()) == access, "an exchange changed the access");
  return imported;
}

bool fuzz_handles(Random& random) {
  const Buffer buffer(random);
  View view = wild_view(random);
  const askew_shape shape = view.c_shape();
  askew_tensor_storage storage{};
  Tensor tensor;
  askew_status status = ASKEW_OK;
  bool must_fail = false;
  bool may_fail = false;
  if (random.one_in(2)) {
    const Tensor base = borrow(buffer.at(0), buffer.dtype, {kElements});
    status = askew_tensor_view(base.get(), view.origin, &shape, view.c_strides(), Out(tensor));
    must_fail = !view.is_inside();
  } else {
    view.origin = std::clamp<int64_t>(view.origin, 0, kElements - 1);
    const std::byte* data = buffer.at(view.origin);
    askew_dtype dtype = buffer.dtype;
    askew_device device = ASKEW_DEVICE_CPU;
    askew_access access = random.pick({ASKEW_ACCESS_READ_ONLY, ASKEW_ACCESS_READ_WRITE});
    const int64_t way = random.integer(0, 19);
    const int32_t nonsense = random.pick({-1, 99, INT32_MIN, INT32_MAX});
    if (way < 3) *random.pick({&dtype, &device, &access}) = nonsense;
    if (way == 3) data = nullptr;
    if (way == 4) data += buffer.item / 2;
    may_fail = way < 4 || (way == 4 && buffer.item > 1);
    must_fail = way < 3 || (may_fail && !view.is_empty());
    status = random.one_in(2)
                 ? askew_tensor_borrow(data, dtype, &shape, view.c_strides(), device, access,
                                       Out(tensor))
                 : askew_tensor_borrow_in(&storage, data, dtype, &shape, view.c_strides(), device,
                                          access, Out(tensor));
  }
  if (!check_creation(status, tensor.get(), view, buffer, must_fail, may_fail)) return false;
  if (random.one_in(2)) {
    view.origin = random.integer(0, kElements - 1);
    check_creation(askew_tensor_rebind(tensor.get(), buffer.at(view.origin)), tensor.get(), view,
                   buffer, false, false);
  }
  if (random.one_in(2)) tensor = round_trip(std::move(tensor), random);
  check_creation(ASKEW_OK, tensor.get(), view, buffer, false, false);
  check_elements(tensor.get(), view, buffer);
  return true;
}

bool fuzz_import(Random& random) {
  const Buffer buffer(random);
  View view = wild_view(random);
  view.origin = std::clamp<int64_t>(view.origin, 0, kElements - 1);
  constexpr std::array kCodes = {kDLFloat, kDLFloat, kDLFloat, kDLBfloat, kDLUInt,
                                 kDLInt,   kDLInt,   kDLInt,   kDLBool};
  const int64_t skipped = random.integer(0, view.origin);
  DLTensor described{.data = buffer.at(view.origin - skipped),
                     .device_type = kDLCPU,
                     .device_id = 0,
                     .ndim = static_cast<int32_t>(view.rank),
                     .code = kCodes.at(static_cast<size_t>(buffer.dtype - ASKEW_DTYPE_FLOAT32)),
                     .bits = static_cast<uint8_t>(8 * buffer.item),
                     .lanes = 1,
                     .shape = view.shape.data(),
                     .strides = view.has_strides ? view.strides.data() : nullptr,
                     .byte_offset = static_cast<uint64_t>(skipped * buffer.item)};
  const int64_t way = random.integer(0, 23);
  if (way == 0) described.code = random.pick<uint8_t>({3, kDLComplex, 7, 255});
  if (way == 1) described.bits = random.pick<uint8_t>({0, 1, 4, 128, 255});
  if (way == 2) described.lanes = random.pick<uint16_t>({0, 2, 65535});
  if (way == 3) described.device_type = random.pick({0, -1, kDLOpenCL, INT32_MAX});
  if (way == 4)
    described = {
        described.data, kDLCUDA, random.pick({-1, 65536, INT32_MAX}), 0, kDLFloat, 32, 1, nullptr,
        nullptr,        0};
  if (way == 5) described.byte_offset = UINT64_MAX - static_cast<uint64_t>(random.integer(0, 64));
  if (way == 6) described.shape = nullptr;
  if (way == 7) described.data = nullptr;
  bool must_fail = way <= 5 || (way == 6 && view.rank != 0) || (way == 7 && !view.is_empty());

  int deletions = 0;
  const auto count_deletion = [](auto* self) { ++*static_cast<int*>(self->manager_ctx); };
  DLManagedTensor legacy{described, &deletions, count_deletion};
  DLManagedTensorVersioned versioned{
      way == 8 ? 2U : 1U, 7, &deletions, count_deletion, random.pick<uint64_t>({0, kDLReadOnly, 2}),
      described};
  const bool is_legacy = way != 8 && random.one_in(2);
  Tensor tensor;
  const askew_status status = is_legacy ? askew_tensor_from_dlpack_legacy(&legacy, Out(tensor))
                                        : askew_tensor_from_dlpack(&versioned, Out(tensor));
  must_fail = must_fail || way == 8;
  const bool accepted = check_creation(status, tensor.get(), view, buffer, must_fail, false);
  if (accepted) {
    const bool is_read_only = !is_legacy && versioned.flags == kDLReadOnly;
    require(is_read_only == (askew_tensor_access(tensor.get()) == ASKEW_ACCESS_READ_ONLY),
            "the wrong access");
    if (random.one_in(2)) tensor = round_trip(std::move(tensor), random);
    check_elements(tensor.get(), view, buffer);
    require(deletions == 0, "the deleter ran early");
  }
  tensor.reset();
  require(deletions == 1, "the deleter ran " + std::to_string(deletions) + " times");
  return accepted;
}

// Between two views of one buffer, a copy is refused just if a destination's element is shared.
bool fuzz_overlap(Random& random) {
  const Buffer buffer(random);
  const Dims shape = random_shape(random);
  const View from = random_view(shape, random);
  View to = random_view(shape, random);
  if (random.one_in(3))
    to = {{shape, from.strides, from.origin + random.integer(-9, 9)}, from.rank};
  if (!from.is_inside() || !to.is_inside()) return false;
  const auto handle = [&](const View& view) {
    return borrow(buffer.at(view.is_empty() ? 0 : view.origin), buffer.dtype, shape, view.strides);
  };
  const std::vector<std::byte> before(buffer.bytes.begin(), buffer.bytes.end());
  std::vector<std::byte> want = before;
  const Dims sources = from.positions();
  std::set<int64_t> taken(sources.begin(), sources.end());
  bool overlaps = false;
  auto source = sources.begin();
  for (const int64_t position : to.positions()) {
    overlaps = !taken.insert(position).second || overlaps;
    std::copy_n(buffer.at(*source++), buffer.item, want.begin() + position * buffer.item);
  }
  const askew_status status =
      askew_tensor_copy(make_cpu_context(1).get(), handle(from).get(), handle(to).get());
  const std::string call = "a copy from " + from.text() + " to " + to.text();
  require((overlaps ? is_refused(status, "overlap") : succeeds(status)).passed,
          "the wrong status of " + call);
  require(std::equal(buffer.bytes.begin(), buffer.bytes.end(), (overlaps ? before : want).begin()),
          "the wrong bytes after " + call);
  return !overlaps;
}

// Large enough for the kernels that transpose.
bool fuzz_copy(Random& random) {
  Trial t("tensor_copy", random.pick(kAllDtypes), random);
  Dims shape = random_shape(random);
  if (!shape.empty() && random.one_in(2)) shape.back() *= random.integer(1, 40);
  Array values = random.reals(shape, 0, t.dtype() == ASKEW_DTYPE_BOOL ? 2 : 127);
  t.data("source", values);
  t.output("destination", shape);
  const auto call = [&](askew_context* context) {
    return askew_tensor_copy(context, t["source"], t["destination"]);
  };
  t.reads_in_dry_run();
  if (!t.accepts(call)) return false;
  t.expect({.reference = [&] { return Results{{"destination", values}}; }, .is_literal = true});
  return true;
}

}  // namespace

bool fuzz_tensor(Random& random) {
  return random.pick({fuzz_handles, fuzz_import, fuzz_overlap, fuzz_copy})(random);
}

}  // namespace askew::test::fuzz
