#include "host/event/fragment_packer.hpp"

#include <algorithm>
#include <tuple>

#include "host/event/read_ahead.hpp"

namespace blau {
namespace {

/// A repeated bank is a fault even in a table that the sequence does not read. Until they are checked for that, the
/// columns of such tables have inputs from this one on.
constexpr uint32_t first_unread_input = bank_tables + 1;

/// Calls `visit` once for each type among a source's first events.
void for_each_type(const PacketSource& source, uint32_t events, auto&& visit) {
  if (source.only_type) {
    visit(*source.only_type);
    return;
  }
  std::bitset<256> seen;
  for (const std::byte type : source.types.first(events)) {
    if (!seen[static_cast<size_t>(type)]) visit(static_cast<BankType>(type));
    seen[static_cast<size_t>(type)] = true;
  }
}

/// Gives the bytes that the fragments span, or nothing if one is too long to be gathered. The source comes by value, so
/// that the loop keeps it in registers. Meanwhile it fetches the next source's sizes, and the room for their copy.
std::optional<uint32_t> list_sizes(const PacketSource source, BankType type, uint32_t events,
                                   FragmentSize* __restrict sizes, uint32_t* __restrict words,
                                   std::array<ReadAhead, 2> next) {
  uint32_t bytes = 0, all_bits = 0;
  for (size_t begin = 0; begin < events; begin += ReadAhead::stretch) {
    const size_t end = std::min<size_t>(begin + ReadAhead::stretch, events);
    for (ReadAhead& list : next) list.fetch_up_to(sizeof(FragmentSize) * end);
    for (size_t event = begin; event < end; ++event) {
      const uint32_t size = source.size_of(event);
      const bool is_there = source.type_of(event) == type;
      sizes[event] = size | (is_there ? 0 : passed_over);
      words[event] += is_there ? listed_words(size) : 0;
      bytes += source.padded(size);
      all_bits |= size;
    }
  }
  if (all_bits >= passed_over) return std::nullopt;
  return slice(source.fragments, 0, bytes).size();
}

}  // namespace

FragmentPacker::FragmentPacker(std::span<const Port* const> inputs) : packer_(inputs) {}

void FragmentPacker::fill(const Packet& packet, Batch& batch) {
  for (uint32_t events = std::min<size_t>(packet.events(), batch.max_events());; events = (events + 1) / 2) {
    survey(packet, events);
    const bool has_repeats = has_repeated_source();
    std::erase_if(columns_, [](const Column& column) { return column.input >= first_unread_input; });
    const bool can_be_gathered = !columns_.empty() && !has_repeats;
    if (can_be_gathered && gather(events, batch)) return;
    if (can_be_gathered && events > 1) continue;
    // That is left for a malformed packet, or a monstrous event.
    copy_on_host(packet, events, batch);
    return;
  }
}

void FragmentPacker::survey(const Packet& packet, uint32_t events) {
  columns_.clear();
  detector_bytes_.assign(events, 0);
  error_banks_.assign(events, 0);
  for (const PacketSource& source : packet.sources()) {
    for_each_type(source, events, [&](BankType type) { survey_type(source, type, events); });
  }
  std::ranges::sort(columns_, {},
                    [](const Column& each) { return std::tuple(each.input, each.source->id, each.source); });
}

void FragmentPacker::survey_type(const PacketSource& source, BankType type, uint32_t events) {
  if (const size_t table = table_of(type); table != no_table && !is_of_hcal(type, source.id)) {
    const std::optional<size_t> input = packer_.input_of(table);
    columns_.push_back({static_cast<uint32_t>(input.value_or(first_unread_input + table)), type, &source});
    if (input) return;
  }
  const auto add_to = [source, type, events](uint32_t* __restrict sums, auto&& amount) {
    for (size_t event = 0; event < events; ++event) {
      const uint32_t size = source.size_of(event);
      sums[event] += source.type_of(event) == type && !is_filler(type, size) ? amount(size) : 0;
    }
  };
  if (is_from_detector(type)) add_to(detector_bytes_.data(), [](uint32_t size) { return 4 * listed_words(size); });
  if (is_error(type)) add_to(error_banks_.data(), [](uint32_t /*size*/) { return 1U; });
}

bool FragmentPacker::has_repeated_source() const {
  return std::ranges::adjacent_find(columns_, [](const Column& left, const Column& right) {
           return left.input == right.input && left.source->id == right.source->id && left.source != right.source;
         }) != columns_.end();
}

bool FragmentPacker::gather(uint32_t events, Batch& batch) {
  const std::span<FragmentSize> sizes = batch.start_gathering(columns_.size(), events);
  if (sizes.empty()) return false;
  words_.assign(batch.inputs().size() * events, 0);
  const auto words_of = [&](size_t input) { return std::span(words_).subspan(input * events, events); };

  for (size_t index = 0; index < columns_.size(); ++index) {
    const auto [input, type, source] = columns_[index];
    const size_t next = std::min(index + 1, columns_.size() - 1);
    const auto bytes =
        list_sizes(*source, type, events, &sizes[index * events], words_of(input).data(),
                   {ReadAhead(columns_[next].source->sizes), ReadAhead(std::as_bytes(sizes.subspan(next * events)))});
    if (!bytes) return false;
    batch.sources()[index] = {
        source->fragments.data(), *bytes, input, {source->id, entry_kind(type, source->version)}, source->alignment};
  }
  // A bank takes as much in a list as in a record.
  for (size_t input = 0; input < batch.inputs().size(); ++input) {
    for (uint32_t event = 0; event < events; ++event) detector_bytes_[event] += 4 * words_of(input)[event];
  }
  // A list starts with its count.
  for (uint32_t& words : words_) words += words > 0 ? 1 : 0;
  drop_pixels_beside_clusters(events);

  const std::optional<size_t> omissions = packer_.input_of(no_table);
  if (omissions) std::ranges::fill(words_of(*omissions), RawOmissions::info.max_rows);
  if (!batch.finish_gathering(words_)) return false;
  for (uint32_t event = 0; omissions && event < events; ++event) {
    const std::span<uint32_t> words = batch.words(event, *omissions);
    words[RawOmissions::repeated_banks] = 0;
    words[RawOmissions::error_banks] = error_banks_[event];
  }
  return true;
}

void FragmentPacker::drop_pixels_beside_clusters(uint32_t events) {
  const std::optional<size_t> pixels = packer_.input_of(pixels_table), clusters = packer_.input_of(clusters_table);
  if (!pixels || !clusters) return;
  for (uint32_t event = 0; event < events; ++event) {
    if (words_[*clusters * events + event] > 0) words_[*pixels * events + event] = 0;
  }
}

void FragmentPacker::copy_on_host(Packet packet, uint32_t events, Batch& batch) {
  batch.clear();
  for (; batch.size() < events; packet.skip(1)) {
    const BankIndex event = index_banks(packet.first_event());
    const uint32_t place = batch.size();
    if (!packer_.make_room(event, batch)) return;
    packer_.write(event, batch, place);
    detector_bytes_[place] = event.detector_bytes;
  }
}

}  // namespace blau
