// Option structs from callers that were built against older and newer headers.
#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>

#include "support/catch.h"
#include "support/handles.h"
#include "support/pages.h"
#include "support/verdict.h"

namespace askew::test {
namespace {

// A struct cut or zero-extended to `size` bytes, with nothing readable after it.
template <class Options>
class Resized {
 public:
  Resized(Options options, size_t size) : pages_(size), bytes_(pages_.bytes().last(size)) {
    options.struct_size = static_cast<int64_t>(size);
    std::memcpy(bytes_.data(), &options, std::min(size, sizeof options));
  }

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }
  [[nodiscard]] Options* get() const { return reinterpret_cast<Options*>(bytes_.data()); }

 private:
  GuardedPages pages_;
  std::span<std::byte> bytes_;
};

// What holds for every option struct. `use` passes one to the library.
template <class Options>
void check_growth(const Options& defaults, askew_status (*init)(Options*, int64_t),
                  askew_status (*use)(const Options*)) {
  for (size_t size = 8; size <= sizeof(Options) + 16; size += 8) {
    INFO("struct_size " << size);
    const Resized want(defaults, size);
    const Resized got(defaults, size);
    std::fill(got.bytes().begin(), got.bytes().end(), std::byte{0xFF});
    CHECK(succeeds(init(got.get(), static_cast<int64_t>(size))));
    CHECK(std::memcmp(got.get(), want.get(), size) == 0);
    CHECK(succeeds(use(want.get())));
  }

  const Resized longer(defaults, sizeof(Options) + 16);
  longer.bytes().back() = std::byte{1};
  const askew_status unknown_field = use(longer.get());
  CHECK(fails(unknown_field, ASKEW_ERROR_UNSUPPORTED, {"options"}));

  for (const int64_t size : {int64_t{0}, int64_t{-8}, int64_t{4}, int64_t{1} << 40}) {
    INFO("struct_size " << size);
    const Resized options(defaults, sizeof(Options));
    options.get()->struct_size = size;
    CHECK(is_refused(use(options.get()), "struct_size"));
    CHECK(is_refused(init(options.get(), size), "struct_size"));
  }
  CHECK(is_refused(init(nullptr, sizeof(Options)), "options"));
}

askew_status query_conv(const askew_deform_conv2d_options* options, askew_shape& output) {
  const askew_shape input = to_shape({1, 1, 11, 11});
  const askew_shape weight = to_shape({1, 1, 3, 3});
  return askew_deform_conv2d_output_shape(&input, &weight, options, &output);
}

TEST_CASE("context options may be shorter or longer") {
  check_growth<askew_context_options>(ASKEW_CONTEXT_OPTIONS_INIT, askew_context_options_init,
                                      [](const askew_context_options* options) {
                                        Context context;
                                        return askew_context_create(options, Out(context));
                                      });
}

TEST_CASE("deformable convolution options may be shorter or longer") {
  check_growth<askew_deform_conv2d_options>(ASKEW_DEFORM_CONV2D_OPTIONS_INIT,
                                            askew_deform_conv2d_options_init,
                                            [](const askew_deform_conv2d_options* options) {
                                              askew_shape output{};
                                              return query_conv(options, output);
                                            });
}

TEST_CASE("a shorter struct keeps the fields that it has, and the rest take their defaults") {
  using Options = askew_deform_conv2d_options;
  const auto [size, side] = GENERATE(table<size_t, int64_t>({{offsetof(Options, stride), 9},
                                                             {offsetof(Options, padding), 5},
                                                             {offsetof(Options, dilation), 6},
                                                             {sizeof(Options), 4}}));
  const Resized options(Options{0, {2, 2}, {1, 1, 1, 1}, {3, 3}, 0, 1.0, 0}, size);
  askew_shape output{};
  REQUIRE(succeeds(query_conv(options.get(), output)));
  CHECK(to_dims(output) == Dims{1, 1, side, side});
}

}  // namespace
}  // namespace askew::test
