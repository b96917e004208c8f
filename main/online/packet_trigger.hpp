#pragma once

// The trigger for packets in the caller's memory, as both the library and the node use it.

#include "host/conditions/geometry.hpp"
#include "host/run/hardware.hpp"
#include "host/run/packet_pipeline.hpp"
#include "host/run/shadow_check.hpp"
#include "main/run/trigger.hpp"

namespace blau {

/// What may change between runs, made ready. Throws Error for anything wrong in it.
struct RunSetup {
  /// No folder means the nominal geometry of the simulation.
  RunSetup(Configuration configuration, const std::string& geometry_folder, bool monitors);
  /// On the geometry of one with the same steps, which spares deriving the conditions.
  RunSetup(Configuration configuration, const RunSetup& other, bool monitors);

  Configuration given;
  Trigger trigger;
  bool is_nominal;
  GeometryFiles files;
  std::shared_ptr<const Geometry> geometry;
  Conditions conditions;
};

struct PacketSettings {
  HardwareRequest hardware;
  std::vector<OutputStream> outputs{{.name = "all"}};
  /// Of the events, to run again on the CPU.
  double shadow_share = 0;
  bool any_geometry = false;
};

/// One thread may collect while another does the rest.
class PacketTrigger {
public:
  PacketTrigger(std::shared_ptr<const RunSetup> setup, PacketSettings settings);

  /// It must outlive the trigger.
  void register_buffer(std::span<std::byte> buffer);
  bool is_registered(Bytes bytes) const;

  /// Why the packet is not for the geometry of that setup, if it is not.
  std::optional<std::string> misfit(const Packet& packet, const RunSetup& setup) const;
  /// The packet must lie in a registered buffer, unchanged until it is collected.
  void submit(Packet packet);
  std::optional<DecidedPacket> collect(Seconds patience) { return pipeline_->collect(patience); }

  /// For the packets from now on. Throws an Error, and changes nothing, unless the steps and the lines' names are the
  /// same.
  void check_change(const RunSetup& setup) const;
  void change(std::shared_ptr<const RunSetup> setup);

  const std::shared_ptr<const RunSetup>& setup() const { return setup_; }
  const Engine& engine() const { return *engines_.front(); }
  /// Null unless there is a share for it.
  ShadowCheck* shadow() const { return shadow_.get(); }
  /// So many events keep all the hardware busy.
  uint64_t events_at_once() const { return pipeline_->workers() * engine().plan().max_events; }

private:
  std::shared_ptr<const RunSetup> setup_;
  PacketSettings settings_;
  std::vector<std::unique_ptr<Engine>> engines_;
  std::vector<Bytes> buffers_;
  std::vector<std::shared_ptr<void>> registrations_;
  std::unique_ptr<ShadowCheck> shadow_;
  std::optional<PacketPipeline> pipeline_;
};

}  // namespace blau
