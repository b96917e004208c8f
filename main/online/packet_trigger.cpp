#include "main/online/packet_trigger.hpp"

#include <algorithm>

#include "host/conditions/make_conditions.hpp"
#include "host/event/packet_events.hpp"
#include "host/output/kept_record.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "main/run/archive.hpp"
#include "main/run/geometry_match.hpp"

namespace blau {
namespace {

bool is_same_step(const Step& left, const Step& right) {
  if (left.algorithm != right.algorithm || left.name != right.name) return false;
  return std::ranges::all_of(left.algorithm->ports, [&](const Port& port) {
    if (port.kind == Port::Kind::parameter) return left.value_of(port) == right.value_of(port);
    return left.table_for(port) == right.table_for(port);
  });
}

void complete_trigger(RunSetup& setup, bool monitors) {
  if (!setup.given.makes_decisions()) {
    throw Error("the sequence {} has no lines, so it decides nothing. Use one with lines.", setup.given.sequence.name);
  }
  if (monitors) setup.trigger.configuration.add_monitoring();
  setup.trigger.menu.provenance = provenance_of(setup.trigger, *setup.geometry);
}

}  // namespace

RunSetup::RunSetup(Configuration configuration, const std::string& geometry_folder, bool monitors)
    : given(configuration),
      trigger(std::move(configuration), Reports::wanted),
      is_nominal(geometry_folder.empty()),
      files(is_nominal ? nominal_geometry_files() : read_geometry_files(geometry_folder)),
      geometry(parse_geometry(files, geometry_folder)) {
  complete_trigger(*this, monitors);
  conditions = make_conditions(geometry, trigger.configuration.sequence);
  conditions.add(trigger.menu.program);
}

RunSetup::RunSetup(Configuration configuration, const RunSetup& other, bool monitors)
    : given(configuration),
      trigger(std::move(configuration), Reports::wanted),
      is_nominal(other.is_nominal),
      files(other.files),
      geometry(other.geometry),
      conditions(other.conditions) {
  complete_trigger(*this, monitors);
  conditions.add(trigger.menu.program);
}

PacketTrigger::PacketTrigger(std::shared_ptr<const RunSetup> setup, PacketSettings settings)
    : setup_(std::move(setup)), settings_(std::move(settings)) {
  const HardwareRequest& hardware = settings_.hardware;
  const Sequence& sequence = setup_->trigger.configuration.sequence;
  engines_ = make_engines(hardware, sequence, setup_->conditions,
                          {choose_batch_size(hardware, {}), hardware.pool_bytes, report_tables()});
  if (settings_.shadow_share > 0) {
    shadow_ = std::make_unique<ShadowCheck>(sequence, setup_->conditions, settings_.shadow_share);
  }
  pipeline_.emplace(engines_, shape_run(hardware, {}, engine().plan()).streams_per_device);
}

void PacketTrigger::register_buffer(std::span<std::byte> buffer) {
  const NearDevice near(engine().device_folder());
  registrations_.push_back(engine().register_input(buffer));
  buffers_.emplace_back(buffer);
}

bool PacketTrigger::is_registered(Bytes bytes) const {
  return std::ranges::any_of(buffers_, [&](Bytes buffer) {
    return std::less_equal()(buffer.data(), bytes.data()) &&
           std::less_equal()(bytes.data() + bytes.size(), buffer.data() + buffer.size());
  });
}

std::optional<std::string> PacketTrigger::misfit(const Packet& packet, const RunSetup& setup) const {
  const auto next = [&packet, place = size_t{0}]() mutable -> std::optional<RawEvent> {
    if (place == packet.events()) return std::nullopt;
    return place++ == 0 ? packet.first_event() : copy_event(packet, place - 1);
  };
  const GeometryChoice choice{.is_nominal = setup.is_nominal, .accepts_any = settings_.any_geometry};
  try {
    check_first_events(
        next, [&](const RawEvent& event) { check_event(event, *setup.geometry, choice, engine().sequence(), "it"); });
    return std::nullopt;
  } catch (const Error& cause) {
    return cause.what();
  }
}

void PacketTrigger::submit(Packet packet) {
  pipeline_->submit(std::move(packet), {{setup_, &setup_->trigger.menu}, settings_.outputs, shadow_.get()});
}

void PacketTrigger::check_change(const RunSetup& setup) const {
  const Sequence& sequence = setup.trigger.configuration.sequence;
  const auto& names = setup.trigger.menu.line_names;
  const auto [theirs, ours] = std::ranges::mismatch(names, setup_->trigger.menu.line_names);
  std::string difference;
  if (theirs != names.end() || ours != setup_->trigger.menu.line_names.end()) {
    difference = fmt::format("lines, from {} on,", theirs != names.end() ? *theirs : *ours);
  }
  if (!std::ranges::equal(sequence.steps, engine().sequence().steps, is_same_step)) difference = "steps or parameters";
  if (difference.empty()) return;
  throw Error(
      "{} has other {} than the running trigger. Change only conditions, cuts and scales, or start a new trigger with "
      "it as its sequence.",
      sequence.name, difference);
}

void PacketTrigger::change(std::shared_ptr<const RunSetup> setup) {
  check_change(*setup);
  pipeline_->wait_until_idle();
  for (const auto& engine : engines_) engine->replace(setup->conditions);
  if (shadow_) shadow_->replace(setup->conditions);
  setup_ = std::move(setup);
}

}  // namespace blau
