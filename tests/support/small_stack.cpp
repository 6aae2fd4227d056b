#include "support/small_stack.h"

#include <pthread.h>

#include <cstddef>
#include <future>
#include <system_error>

namespace askew::test {

void run_on_small_stack(const std::function<void()>& work) {
  using Task = std::packaged_task<void()>;
  Task task(work);
  const auto run = [](void* data) -> void* {
    (*static_cast<Task*>(data))();
    return nullptr;
  };

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_t thread{};
  int error = pthread_attr_setstacksize(&attributes, size_t{128} * 1024);
#if !defined(_WIN32)
  // A guard wider than any frame, so that an overflow cannot step over it.
  if (error == 0) error = pthread_attr_setguardsize(&attributes, size_t{16} * 1024 * 1024);
#endif
  if (error == 0) error = pthread_create(&thread, &attributes, run, &task);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "starting a thread");
  pthread_join(thread, nullptr);
  task.get_future().get();
}

}  // namespace askew::test
