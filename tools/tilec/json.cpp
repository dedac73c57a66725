#include "tools/tilec/json.h"

#include <nlohmann/json.hpp>
#include <vector>

namespace tilec::tool {
namespace {

using Json = nlohmann::ordered_json;

std::string to_text(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

Json describe(const std::vector<Tunable>& tunables) {
  Json lists = Json::object();
  for (const Tunable& tunable : tunables) lists[tunable.name] = tunable.candidates;
  return lists;
}

Json describe(const CompiledKernel& kernel) {
  Json parameters = Json::array();
  for (const Parameter& parameter : kernel.signature.parameters) {
    parameters.push_back({{"name", parameter.name}, {"type", parameter.spelling}});
  }
  Json tables = Json::array();
  for (const Table& table : kernel.signature.tables) {
    tables.push_back({{"name", table.name}, {"type", table.element.spelling}, {"count", table.count}});
  }
  return {{"name", kernel.signature.name},
          {"parameters", parameters},
          {"tables", tables},
          {"report_buffer", kernel.has_report_buffer},
          {"threads", kernel.threads},
          {"shared_bytes", kernel.shared_bytes},
          {"tunables", describe(kernel.signature.tunables)}};
}

}  // namespace

std::string info_json(const Compiled& compiled) {
  Json kernels = Json::array();
  for (const CompiledKernel& kernel : compiled.kernels) kernels.push_back(describe(kernel));
  return to_text({{"kernels", kernels}, {"tunables", describe(compiled.tunables)}});
}

std::string bench_json(const Measurement& measurement, const Kernel& kernel, const Device& device) {
  Json json = {{"kernel", kernel.signature().name},
               {"device", device.name()},
               {"median_us", measurement.timing.median_us},
               {"min_us", measurement.timing.min_us},
               {"runs", measurement.timing.runs}};
  if (measurement.teraflops) json["tflops"] = *measurement.teraflops;
  if (measurement.gigabytes_per_second) json["gb_per_s"] = *measurement.gigabytes_per_second;
  return to_text(json);
}

std::string cache_json(const CacheDescription& cache) {
  const auto use = [](const CacheUse& used) { return Json{{"entries", used.entries}, {"bytes", used.bytes}}; };
  return to_text({{"directory", cache.directory.string()},
                  {"limit_bytes", cache.limit_bytes},
                  {"kernels", use(cache.kernels)},
                  {"tuning", use(cache.tuning)}});
}

}  // namespace tilec::tool
