// The library's one entry point, and our operators in the form that the runtime takes.
#include <cstdlib>
#include <list>
#include <mutex>
#include <string>

#include "operator.h"

namespace askew::ort {
namespace {

// The first with parallel loops and shape inference. Later runtimes serve it too.
constexpr uint32_t kApiVersion = 17;
static_assert(ORT_API_VERSION >= kApiVersion, "the header must be of ONNX Runtime 1.17 or later");

// Before 1.24, the runtime crashes on its way to a custom operator's shape inference if the node
// leaves an input out. Asking it for that version of the API would make it print an error.
bool infers_around_absent_inputs(const OrtApiBase& base) {
  char* rest = nullptr;
  const long major = std::strtol(base.GetVersionString(), &rest, 10);
  return major > 1 || (*rest == '.' && std::strtol(rest + 1, nullptr, 10) >= 24);
}

// What the runtime holds for each node.
struct Instance {
  explicit Instance(const OrtApi& runtime) : api(runtime) {}

  const OrtApi& api;
  std::string subject;  // Of its messages.
  Resources resources;
  std::unique_ptr<Kernel> kernel;
};

// An operator for one element type. Those of one name make up its schema.
class CustomOp : public OrtCustomOp {
 public:
  CustomOp(const OrtApi& api, const Operator& definition, ONNXTensorElementDataType type)
      : OrtCustomOp{}, api_(api), definition_(definition), type_(type) {
    using Op = const OrtCustomOp*;
    version = kApiVersion;
    GetName = [](Op op) { return of(op).definition_.name; };
    GetExecutionProviderType = [](Op) { return "CPUExecutionProvider"; };
    GetInputTypeCount = [](Op op) {
      return of(op).definition_.required_inputs + of(op).definition_.optional_inputs;
    };
    GetInputType = [](Op op, size_t) { return of(op).type_; };
    GetInputMemoryType = [](Op, size_t) { return OrtMemTypeDefault; };
    GetInputCharacteristic = [](Op op, size_t index) {
      return index < of(op).definition_.required_inputs ? INPUT_OUTPUT_REQUIRED
                                                        : INPUT_OUTPUT_OPTIONAL;
    };
    GetOutputTypeCount = [](Op) { return size_t{1}; };
    GetOutputType = [](Op op, size_t) { return of(op).output_type(of(op).type_); };
    GetOutputCharacteristic = [](Op, size_t) { return INPUT_OUTPUT_REQUIRED; };
    InferOutputShapeFn = [](Op op, OrtShapeInferContext* node) { return of(op).infer(node); };
    CreateKernelV2 = [](Op op, const OrtApi*, const OrtKernelInfo* node, void** instance) {
      return of(op).create(node, instance);
    };
    KernelComputeV2 = [](void* erased, OrtKernelContext* call) {
      Instance& instance = *static_cast<Instance*>(erased);
      return guard(instance.api, instance.subject,
                   [&] { instance.kernel->run(Call(instance.api, call, instance.resources)); });
    };
    KernelDestroy = [](void* instance) { delete static_cast<Instance*>(instance); };
  }

 private:
  static const CustomOp& of(const OrtCustomOp* op) { return *static_cast<const CustomOp*>(op); }

  ONNXTensorElementDataType output_type(ONNXTensorElementDataType input) const {
    return definition_.types == Types::kAnyFloat ? input : ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64;
  }

  // The runtime asks the first operator of a name about the nodes of every type. A node that is
  // wrong gets no shape here, and an error from its kernel, which can name it.
  OrtStatus* infer(OrtShapeInferContext* context) const noexcept {
    succeeded(api_, guard(api_, {}, [&] {
                const Inference node(api_, context);
                node.set_output(output_type(node.input_type()), definition_.output_axes(node));
              }));
    return nullptr;
  }

  OrtStatus* create(const OrtKernelInfo* info, void** result) const noexcept {
    std::string subject;
    return guard(api_, subject, [&] {
      subject = std::string("askew: ") + definition_.name;
      auto instance = std::make_unique<Instance>(api_);
      const Node node(api_, info, instance->resources.shared());
      if (const std::string name = node.name(); !name.empty()) subject += " \"" + name + '"';
      instance->subject = subject;
      instance->kernel = definition_.create(node);
      const char* target = nullptr;
      check(askew_simd_target(&target));
      node.log(subject + " runs on " + target + instance->kernel->remark());
      *result = instance.release();
    });
  }

  const OrtApi& api_;
  const Operator& definition_;
  ONNXTensorElementDataType type_;
};

// The operators, for one runtime. A process may hold several, such as Python's and a C library.
class Catalogue {
 public:
  Catalogue(const OrtApi& api, const OrtApiBase& base)
      : api_(api), infers_all_(infers_around_absent_inputs(base)) {
    // The standard domain has to be spelled this way, and not as "ai.onnx".
    add_domain("", {&kDeformConv});
    for (const char* name : {"mmcv", "mmdeploy"}) {
      add_domain(name, {&kMmcvDeformConv, &kMmcvModulatedDeformConv, &kMmcvRoiAlignRotated,
                        &kNmsRotated, &kGridSampler});
    }
  }

  // Sessions point into a catalogue and may end at any time, even during exit, so none is freed.
  static const Catalogue& of(const OrtApi& api, const OrtApiBase& base) {
    static std::mutex mutex;
    static auto& all = *new std::list<Catalogue>;
    const std::scoped_lock lock(mutex);
    for (const Catalogue& catalogue : all) {
      if (&catalogue.api_ == &api) return catalogue;
    }
    return all.emplace_back(api, base);
  }

  void add_to(OrtSessionOptions* options) const {
    for (const auto& domain : domains_) check(api_, api_.AddCustomOpDomain(options, domain.get()));
  }

 private:
  void add_domain(const char* name, std::initializer_list<const Operator*> operators) {
    OrtCustomOpDomain* domain = nullptr;
    check(api_, api_.CreateCustomOpDomain(name, &domain));
    domains_.push_back({domain, api_.ReleaseCustomOpDomain});
    for (const Operator* definition : operators) {
      for (const ElementType& type : kFloatTypes) {
        if (definition->types != Types::kAnyFloat && type.dtype != ASKEW_DTYPE_FLOAT32) continue;
        CustomOp& op = ops_.emplace_back(api_, *definition, type.onnx);
        if (definition->optional_inputs > 0 && !infers_all_) op.InferOutputShapeFn = nullptr;
        check(api_, api_.CustomOpDomain_Add(domain, &op));
      }
    }
  }

  const OrtApi& api_;
  bool infers_all_;
  std::list<CustomOp> ops_;
  std::list<Owned<OrtCustomOpDomain>> domains_;
};

}  // namespace
}  // namespace askew::ort

#ifdef _WIN32
#define ASKEW_ENTRY __declspec(dllexport)
#else
#define ASKEW_ENTRY __attribute__((visibility("default")))
#endif

extern "C" ASKEW_ENTRY OrtStatus* ORT_API_CALL RegisterCustomOps(OrtSessionOptions* options,
                                                                 const OrtApiBase* base) {
  using namespace askew::ort;
  const OrtApi* api = base->GetApi(kApiVersion);
  if (api == nullptr) {
    return base->GetApi(1)->CreateStatus(ORT_FAIL, "askew: expected ONNX Runtime 1.17 or later");
  }
  return guard(*api, "askew", [&] { Catalogue::of(*api, *base).add_to(options); });
}
