// The system's headers that the library's files spend most of their time parsing.
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cinttypes>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

#if defined(__x86_64__)
#include <immintrin.h>
#endif
