#include "main/run/trigger.hpp"

#include "configuration/configuration_json.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

CompiledMenu compile(const Configuration& configuration) {
  try {
    return configuration.sequence.uses(MenuProgram::name) ? compile_menu(configuration.menu) : CompiledMenu{};
  } catch (const Error& error) {
    throw Error("{}: {}", configuration.sequence.name, error.what());
  }
}

}  // namespace

Trigger::Trigger(Configuration given, Reports reports)
    : configuration(std::move(given)), json(explicit_configuration_json(configuration)), hash(hash_of_text(json)) {
  const ReportKeys keys = report_keys(configuration.menu, hash);
  if (configuration.makes_decisions()) configuration.add_dead_layer_count();
  if (reports == Reports::wanted && configuration.makes_decisions()) configuration.add_reports();
  configuration.sequence.validate();
  menu = compile(configuration);
  menu.tck = keys.tck;
  menu.encoding_key = keys.encoding_key;
}

}  // namespace blau
