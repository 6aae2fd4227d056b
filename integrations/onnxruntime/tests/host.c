/* Runs the model of small_model.py from C, and checks its outputs.
 * Usage: onnxruntime_host RUNTIME OPERATORS MODEL, where the first two are shared libraries. */
#include <dlfcn.h>
#include <onnxruntime_c_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const OrtApi* api;

static void require(int holds, const char* message) {
  if (holds) return;
  fprintf(stderr, "%s\n", message);
  exit(EXIT_FAILURE);
}

static void check(OrtStatus* status) {
  if (status != NULL) require(0, api->GetErrorMessage(status));
}

static const OrtApiBase* load_runtime(const char* path) {
  const OrtApiBase* (*get_base)(void) = NULL;
  void* runtime = dlopen(path, RTLD_NOW);
  require(runtime != NULL, dlerror());
  *(void**)&get_base = dlsym(runtime, "OrtGetApiBase");
  require(get_base != NULL, dlerror());
  return get_base();
}

static OrtSession* open_session(OrtEnv* environment, const char* operators, const char* model) {
  OrtSessionOptions* options = NULL;
  OrtSession* session = NULL;
  check(api->CreateSessionOptions(&options));
  check(api->SetIntraOpNumThreads(options, 2));
  check(api->RegisterCustomOpsLibrary_V2(options, operators));
  check(api->CreateSession(environment, model, options, &session));
  api->ReleaseSessionOptions(options);
  return session;
}

/* Runs the image 1, 2, 3, ... of `channels` x 2 x 2. */
static OrtStatus* run(OrtSession* session, int64_t channels, OrtValue** outputs) {
  static float pixels[] = {1, 2, 3, 4, 5, 6, 7, 8};
  const int64_t shape[] = {1, channels, 2, 2};
  const char* const input_name = "image";
  const char* const output_names[] = {"standard", "mmdeploy"};
  OrtMemoryInfo* memory = NULL;
  OrtValue* image = NULL;
  check(api->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &memory));
  check(api->CreateTensorWithDataAsOrtValue(memory, pixels, sizeof pixels, shape, 4,
                                            ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &image));
  const OrtValue* input = image;
  OrtStatus* status = api->Run(session, NULL, &input_name, &input, 1, output_names, 2, outputs);
  api->ReleaseValue(image);
  api->ReleaseMemoryInfo(memory);
  return status;
}

static void check_results(OrtSession* session) {
  const float expected[] = {4.5F, 3, 10.5F, 6};
  OrtValue* outputs[] = {NULL, NULL};
  check(run(session, 1, outputs));
  for (int i = 0; i < 2; ++i) {
    void* data = NULL;
    check(api->GetTensorMutableData(outputs[i], &data));
    for (int j = 0; j < 4; ++j) require(((float*)data)[j] == expected[j], "a wrong output");
    api->ReleaseValue(outputs[i]);
  }
}

static void check_refusal(OrtSession* session) {
  OrtValue* outputs[] = {NULL, NULL};
  OrtStatus* status = run(session, 2, outputs);
  require(status != NULL, "an image with too many channels passed");
  const char* message = api->GetErrorMessage(status);
  require(strstr(message, "askew: DeformConv: input: expected [N,1,H,W]") != NULL, message);
  api->ReleaseStatus(status);
}

int main(int count, char** arguments) {
  require(count == 4, "usage: onnxruntime_host RUNTIME OPERATORS MODEL");
  const OrtApiBase* base = load_runtime(arguments[1]);
  api = base->GetApi(17);
  require(api != NULL, "the runtime is older than 1.17");
  OrtEnv* environment = NULL;
  check(api->CreateEnv(ORT_LOGGING_LEVEL_FATAL, "host", &environment));
  check(api->DisableTelemetryEvents(environment));
  /* The runtime closes our library with the first session, and opens it again for the second. */
  for (int i = 0; i < 2; ++i) {
    OrtSession* session = open_session(environment, arguments[2], arguments[3]);
    check_refusal(session);
    check_results(session);
    api->ReleaseSession(session);
  }
  api->ReleaseEnv(environment);
  printf("The model is right on ONNX Runtime %s.\n", base->GetVersionString());
  return EXIT_SUCCESS;
}
