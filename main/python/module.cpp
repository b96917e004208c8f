// The module blau._core, which only the package uses. configuration/python/blau/_core.pyi describes it.

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "configuration/configuration_json.hpp"
#include "configuration/sequence_file.hpp"
#include "configuration/sequences.hpp"
#include "host/selection/compiled_menu.hpp"
#include "main/arrays/output_reader.hpp"
#include "main/command/program.hpp"
#include "main/command/python.hpp"
#include "main/python/declarations.hpp"
#include "main/python/work.hpp"
#include "main/run/archive.hpp"
#include "stream/error.hpp"

namespace py = pybind11;

namespace blau {
namespace {

using Text = const std::string&;
using WithoutLock = py::call_guard<py::gil_scoped_release>;

/// Messages quote files and their names, which need not be UTF-8.
py::str text_of(Text text) {
  return py::reinterpret_steal<py::str>(PyUnicode_DecodeUTF8(text.data(), py::ssize_t_cast(text.size()), "replace"));
}

/// The array takes over the vector's memory.
template <class T>
py::array array_of(std::vector<T>& values) {
  auto* owned = new std::vector<T>(std::move(values));
  const py::capsule owner(owned, [](void* vector) { delete static_cast<std::vector<T>*>(vector); });
  const py::dtype type = std::is_same_v<T, uint8_t>
                             ? py::dtype::of<bool>()
                             : (std::is_same_v<T, char> ? py::dtype::of<uint8_t>() : py::dtype::of<T>());
  return {type, py::array::ShapeContainer{owned->size()}, owned->data(), owner};
}

py::dict news_of(Job& job, double seconds) {
  Job::News news = [&] {
    const py::gil_scoped_release unlocked;
    return job.wait(seconds);
  }();
  py::list notes, warnings;
  for (Text note : news.notes) notes.append(text_of(note));
  for (Text warning : news.warnings) warnings.append(text_of(warning));
  py::dict columns;
  if (news.events) {
    for (Columns::Column& column : news.events->all()) {
      columns[text_of(column.name)] = std::visit([](auto& values) { return array_of(values); }, column.values);
    }
  }
  return py::dict(py::arg("notes") = notes, py::arg("warnings") = warnings, py::arg("events") = news.progress.events,
                  py::arg("share") = news.progress.share, py::arg("columns") = columns, py::arg("texts") = news.texts);
}

void bind_errors(py::module_& module) {
  static const py::handle error = py::exception<Error>(module, "Error").release();
  error.attr("__doc__") = "A failure that the user can mend. Its message names the thing, the cause and the remedy.";
  error.attr("__module__") = "blau";
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const Error& failure) {
      py::set_error(error, text_of(failure.what()));
    }
  });
}

void bind_configuration(py::module_& module) {
  using py::arg;
  module.def("declarations", declarations_json);
  module.def("suggest", suggest, arg("name"), arg("known"));
  module.def("load", [](Text name) { return configuration_json(load_configuration(name)); }, arg("name"));
  module.def("shipped_steps", [](Text name) { return configuration_json({shipped_sequence(name)}); }, arg("name"));
  module.def(
      "checked",
      [](Text json, Text name) {
        const Configuration configuration = read_sequence_text(json, name);
        check_menu(configuration.menu);
        return configuration_json(configuration);
      },
      arg("json"), arg("name"));
  module.def(
      "hash", [](Text json) { return hash_text(configuration_hash(read_sequence_text(json, ""))); }, arg("json"));
  module.def(
      "reported_menu",
      [](Text json) {
        const Configuration configuration = read_sequence_text(json, "");
        return reported_menu_json(configuration, configuration_hash(configuration));
      },
      arg("json"));
  module.def("archived_configurations", archived_configurations, arg("name"), WithoutLock());
  module.def(
      "archived_menu",
      [](Text archive, uint64_t hash) { return reported_menu_json(Archive(archive).configuration(hash), hash); },
      arg("archive"), arg("hash"));
  module.def(
      "cut_terms",
      [](Text json, std::vector<std::string> on, Text cut) {
        return cut_terms_json(read_sequence_text(json, "").menu, {"the cut flow", std::move(on), cut});
      },
      arg("json"), arg("on"), arg("cut"));
}

void bind_jobs(py::module_& module) {
  using py::arg;
  py::class_<Job>(module, "Job").def("wait", news_of, arg("seconds")).def("stop", &Job::stop, WithoutLock());
  module.def(
      "run", [](Text settings, uint64_t chunk) { return std::make_unique<Job>(trigger_work(settings), chunk); },
      arg("settings"), arg("chunk_events"));
  module.def(
      "simulate", [](Text settings) { return std::make_unique<Job>(simulation_work(settings), 0); }, arg("settings"));
  module.def(
      "read_output",
      [](Text settings, uint64_t chunk) { return std::make_unique<Job>(output_reading_work(settings), chunk); },
      arg("settings"), arg("chunk_events"));
  module.def(
      "command",
      [](const Arguments& arguments, Text python) {
        use_python(python);
        return run_program(arguments);
      },
      arg("arguments"), arg("python"), WithoutLock());
}

}  // namespace
}  // namespace blau

PYBIND11_MODULE(_core, module) {
  module.attr("version") = BLAU_VERSION;
  blau::bind_errors(module);
  blau::bind_configuration(module);
  blau::bind_jobs(module);
}
