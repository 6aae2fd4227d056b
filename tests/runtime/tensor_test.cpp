// Owned and borrowed tensors, views and rebinding.
#include <array>
#include <cstddef>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "support/catch.h"
#include "support/dtype.h"
#include "support/handles.h"
#include "support/verdict.h"

namespace askew::test {
namespace {

using Floats = std::vector<float>;

// The elements as the library sees them, in row-major order.
Floats elements_of(const askew_tensor* tensor) {
  Floats values(static_cast<size_t>(element_count(shape_of(tensor))));
  const Tensor destination = borrow(values.data(), kFloat32, shape_of(tensor));
  must(askew_tensor_copy(make_cpu_context().get(), tensor, destination.get()));
  return values;
}

// The arguments of both borrowing functions.
struct Borrowing {
  const void* data = nullptr;
  askew_dtype dtype = kFloat32;
  askew_shape shape = to_shape({2, 3});
  const int64_t* strides = nullptr;
  askew_device device = ASKEW_DEVICE_CPU;
  askew_access access = ASKEW_ACCESS_READ_WRITE;

  void check_refused(const std::string& words) const {
    askew_tensor_storage storage{};
    askew_tensor* tensor = nullptr;
    CHECK(is_refused(askew_tensor_borrow(data, dtype, &shape, strides, device, access, &tensor),
                     words));
    CHECK(is_refused(
        askew_tensor_borrow_in(&storage, data, dtype, &shape, strides, device, access, &tensor),
        words));
    CHECK(tensor == nullptr);
  }
};

TEST_CASE("an owned tensor describes itself") {
  const askew_dtype dtype = GENERATE(from_range(kAllDtypes));
  const Dims shape = GENERATE(Dims{}, Dims{0}, Dims{2, 0, 3}, Dims{5, 3}, Dims(ASKEW_MAX_RANK, 2));
  const Tensor tensor = make_tensor(make_cpu_context(), dtype, shape);
  CHECK(askew_tensor_dtype(tensor.get()) == dtype);
  CHECK(shape_of(tensor.get()) == shape);
  CHECK(askew_tensor_device(tensor.get()) == ASKEW_DEVICE_CPU);
  CHECK(askew_tensor_access(tensor.get()) == ASKEW_ACCESS_READ_WRITE);
  const auto size = static_cast<size_t>(element_count(shape) * codec(dtype).size);
  const auto* bytes = static_cast<const uint8_t*>(askew_tensor_data(tensor.get()));
  CHECK(std::vector(bytes, bytes + size) == std::vector<uint8_t>(size));
}

TEST_CASE("creating a tensor refuses bad arguments, and reports when memory runs out") {
  const Context context = make_cpu_context();
  askew_tensor* tensor = nullptr;
  const auto create = [&](askew_dtype dtype, const askew_shape& shape) {
    return askew_tensor_create(context.get(), dtype, &shape, &tensor);
  };
  const askew_shape shape = to_shape({2, 3});
  CHECK(is_refused(askew_tensor_create(nullptr, kFloat32, &shape, &tensor), "context"));
  CHECK(is_refused(askew_tensor_create(context.get(), kFloat32, nullptr, &tensor), "shape"));
  CHECK(is_refused(askew_tensor_create(context.get(), kFloat32, &shape, nullptr), "tensor"));
  CHECK(is_refused(create(0, shape), "dtype"));
  CHECK(is_refused(create(kFloat32, {ASKEW_MAX_RANK + 1, {}}), "shape"));
  CHECK(is_refused(create(kFloat32, to_shape({2, -1})), "shape"));
  CHECK(is_refused(create(kFloat32, to_shape({kMaxInt / 2})), "shape"));
  CHECK(is_refused(create(kFloat32, to_shape({int64_t{1} << 32, int64_t{1} << 32})), "shape"));
  CHECK(fails(create(kFloat32, to_shape({int64_t{1} << 56})), ASKEW_ERROR_OUT_OF_MEMORY, {}));
  CHECK(tensor == nullptr);
}

TEST_CASE("a borrowed tensor keeps the caller's address and strides") {
  const Floats data = {0, 1, 2, 3, 4, 5};
  const Tensor tensor = borrow(&data[2], kFloat32, {3, 2, 2}, {-1, 0, 3}, ASKEW_ACCESS_READ_ONLY);
  CHECK(askew_tensor_data(tensor.get()) == &data[2]);
  CHECK(strides_of(tensor.get()) == Dims{-1, 0, 3});
  CHECK(askew_tensor_access(tensor.get()) == ASKEW_ACCESS_READ_ONLY);
  CHECK(elements_of(tensor.get()) == Floats{2, 5, 2, 5, 1, 4, 1, 4, 0, 3, 0, 3});

  CHECK(strides_of(borrow(data.data(), kFloat32, {2, 3}).get()) == Dims{3, 1});
  CHECK(elements_of(borrow(nullptr, kFloat32, {2, 0}).get()).empty());
}

TEST_CASE("the stride of an axis of size 1 may be anything") {
  const Floats data = {1, 2};
  const int64_t stride = GENERATE(kMaxInt, kMinInt);
  CHECK(elements_of(borrow(data.data(), kFloat32, {1, 2}, {stride, 1}).get()) == data);
}

TEST_CASE("a handle in the caller's storage works like any other, and survives being freed") {
  const Floats first = {1, 2};
  const Floats second = {3, 4};
  const askew_shape shape = to_shape({2});
  askew_tensor_storage storage;
  askew_tensor* tensor = nullptr;
  REQUIRE(succeeds(askew_tensor_borrow_in(&storage, first.data(), kFloat32, &shape, nullptr,
                                          ASKEW_DEVICE_CPU, ASKEW_ACCESS_READ_ONLY, &tensor)));
  const Tensor view = make_view(tensor, 1, {1});
  askew_tensor_free(tensor);
  CHECK(elements_of(tensor) == first);
  REQUIRE(succeeds(askew_tensor_rebind(tensor, second.data())));
  CHECK(elements_of(tensor) == second);

  storage = {};
  CHECK(elements_of(view.get()) == Floats{2});
}

TEST_CASE("borrowing refuses bad arguments") {
  const std::array<float, 8> data{};
  Borrowing borrowing{.data = data.data()};
  SECTION("data") {
    borrowing.data = nullptr;
    borrowing.check_refused("data");
    borrowing.data = std::as_bytes(std::span(data)).data() + 2;
    borrowing.check_refused("data");
  }
  SECTION("dtype") {
    borrowing.dtype = GENERATE(-1, 0, 1000);
    borrowing.check_refused("dtype");
  }
  SECTION("shape") {
    borrowing.shape = GENERATE(askew_shape{-1, {}}, askew_shape{ASKEW_MAX_RANK + 1, {}},
                               to_shape({-1}), to_shape({0, -1}), to_shape({kMaxInt, 2}));
    borrowing.check_refused("shape");
  }
  SECTION("strides") {
    const Dims strides = GENERATE(Dims{kMaxInt, 1}, Dims{1, kMinInt},
                                  Dims{kMaxInt / 4, kMaxInt / 8}, Dims{-(int64_t{1} << 55), 1});
    borrowing.strides = strides.data();
    borrowing.check_refused("strides");
  }
  SECTION("device") {
    borrowing.device = GENERATE(-1, 1);
    borrowing.check_refused("device");
  }
  SECTION("access") {
    borrowing.access = GENERATE(-1, 2);
    borrowing.check_refused("access");
  }
  SECTION("null pointers") {
    const askew_shape* shape = &borrowing.shape;
    askew_tensor* tensor = nullptr;
    CHECK(
        is_refused(askew_tensor_borrow(&data, kFloat32, nullptr, nullptr, 0, 0, &tensor), "shape"));
    CHECK(
        is_refused(askew_tensor_borrow(&data, kFloat32, shape, nullptr, 0, 0, nullptr), "tensor"));
    CHECK(
        is_refused(askew_tensor_borrow_in(nullptr, &data, kFloat32, shape, nullptr, 0, 0, &tensor),
                   "storage"));
  }
}

TEST_CASE("rebinding moves a borrowing handle, and only to memory that could be borrowed") {
  const Floats first = {1, 2, 3};
  const Floats second = {4, 5, 6};
  const Tensor tensor = borrow(first.data(), kFloat32, {2}, {2});
  REQUIRE(succeeds(askew_tensor_rebind(tensor.get(), second.data())));
  CHECK(is_refused(askew_tensor_rebind(tensor.get(), nullptr), "data"));
  CHECK(is_refused(askew_tensor_rebind(tensor.get(), std::as_bytes(std::span(first)).data() + 1),
                   "data"));
  CHECK(elements_of(tensor.get()) == Floats{4, 6});

  const Tensor owned = make_tensor(make_cpu_context(), kFloat32, {2});
  CHECK(is_refused(askew_tensor_rebind(owned.get(), first.data()), "tensor"));
  CHECK(elements_of(owned.get()) == Floats{0, 0});
}

TEST_CASE("views slice, permute and reshape, and keep owned memory alive") {
  Tensor base = make_tensor(make_cpu_context(), kFloat32, {2, 3});
  auto* data = static_cast<float*>(askew_tensor_data(base.get()));
  std::iota(data, data + 6, 0.0F);
  const Tensor transposed = make_view(base.get(), 0, {3, 2}, {1, 3});
  const Tensor backwards = make_view(base.get(), 5, {6}, {-1});
  const Tensor inner = make_view(backwards.get(), -4, {2, 2});
  base.reset();
  CHECK(elements_of(transposed.get()) == Floats{0, 3, 1, 4, 2, 5});
  CHECK(elements_of(backwards.get()) == Floats{5, 4, 3, 2, 1, 0});
  CHECK(elements_of(inner.get()) == Floats{1, 2, 3, 4});
  CHECK(askew_tensor_data(inner.get()) == data + 1);
}

TEST_CASE("a view has the access of its base, and cannot reach outside it") {
  const Floats data(20);
  const Tensor base = borrow(&data[5], kFloat32, {2, 3}, {}, ASKEW_ACCESS_READ_ONLY);
  CHECK(askew_tensor_access(make_view(base.get(), 5, {}).get()) == ASKEW_ACCESS_READ_ONLY);

  askew_tensor* view = nullptr;
  const auto slice = [&](const askew_tensor* from, int64_t offset, int64_t size, int64_t stride) {
    const askew_shape shape = to_shape({size});
    return askew_tensor_view(from, offset, &shape, &stride, &view);
  };
  const auto [offset, size, stride] = GENERATE(table<int64_t, int64_t, int64_t>({
      {-1, 1, 1},
      {6, 1, 1},
      {0, 7, 1},
      {0, 2, 6},
      {0, 2, -1},
      {kMaxInt, 1, 1},
      {kMinInt, 1, 1},
      {int64_t{1} << 62, 1, 1},
      {1, 2, kMaxInt},
      {0, 5, int64_t{1} << 62},
  }));
  INFO("offset " << offset << ", size " << size << ", stride " << stride);
  CHECK(fails(slice(base.get(), offset, size, stride), ASKEW_ERROR_INVALID_ARGUMENT, {}));
  CHECK(fails(slice(borrow(data.data(), kFloat32, {0}).get(), 0, 1, 1),
              ASKEW_ERROR_INVALID_ARGUMENT, {}));
  CHECK(is_refused(slice(nullptr, 0, 1, 1), "base"));
  CHECK(view == nullptr);
}

TEST_CASE("a null tensor has the documented answers") {
  askew_tensor_free(nullptr);
  CHECK(askew_tensor_data(nullptr) == nullptr);
  CHECK(askew_tensor_dtype(nullptr) == 0);
  CHECK(askew_tensor_shape(nullptr) == nullptr);
  CHECK(askew_tensor_strides(nullptr) == nullptr);
  CHECK(askew_tensor_device(nullptr) == ASKEW_DEVICE_CPU);
  CHECK(askew_tensor_access(nullptr) == ASKEW_ACCESS_READ_ONLY);
}

}  // namespace
}  // namespace askew::test
