#include "stream/plugin.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "stream/error.hpp"

namespace blau {
namespace {

/// Loading a library again only finds it.
const Plugin& load(const std::string& path) {
  // Given a bare name, dlopen would search the system's folders.
  void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Error("BLAU_PLUGINS: {}. Name a library that blau_plugin has built.", dlerror());
  const auto describe = reinterpret_cast<const Plugin* (*)()>(dlsym(library, "blau_plugin"));
  if (describe == nullptr) throw Error("BLAU_PLUGINS: {} is no plugin. Name one that blau_plugin has built.", path);

  const Plugin& plugin = *describe();
  if (std::string_view(plugin.version) != BLAU_VERSION) {
    throw Error("BLAU_PLUGINS: {} was built against Blau {}. Build it against this one, which is {}.", path,
                plugin.version, BLAU_VERSION);
  }
#ifdef BLAU_WITH_CUDA
  if (plugin.algorithms.front().cuda_kernel == nullptr) {
    throw Error("BLAU_PLUGINS: {} was built against a Blau without CUDA. Build it against this one.", path);
  }
#endif
  return plugin;
}

}  // namespace

std::vector<const Plugin*> plugins() {
  const char* variable = std::getenv("BLAU_PLUGINS");
  std::istringstream paths(variable == nullptr ? "" : variable);
  std::vector<const Plugin*> loaded;
  for (std::string path; std::getline(paths, path, ':');) {
    if (path.empty()) continue;
    const Plugin* plugin = &load(path);
    if (std::ranges::count(loaded, plugin) == 0) loaded.push_back(plugin);
  }
  return loaded;
}

std::vector<const AlgorithmInfo*> with_plugins(std::vector<const AlgorithmInfo*> algorithms) {
  for (const Plugin* plugin : plugins()) {
    for (const AlgorithmInfo& algorithm : plugin->algorithms) {
      if (std::ranges::count(algorithms, algorithm.name, &AlgorithmInfo::name) > 0) {
        throw Error("BLAU_PLUGINS brings a second algorithm called {}. Rename it, or leave out its plugin.",
                    algorithm.name);
      }
      algorithms.push_back(&algorithm);
    }
  }
  return algorithms;
}

}  // namespace blau
