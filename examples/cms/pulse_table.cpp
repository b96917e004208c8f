#include "pulse_table.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "ecal_pulse.hpp"
#include "stream/error.hpp"

namespace blau::cms {
namespace {

/// Twenty times the full scale of the lowest gain. The squares in the fit stay far from a float's limit.
constexpr double max_signal = 1e6;

std::vector<uint32_t> signals_in(const CsvTable& table, int sample) {
  std::vector<uint32_t> bits;
  for (const double signal : table.numbers(fmt::format("s{}", sample), -max_signal, max_signal)) {
    bits.push_back(bit_cast<uint32_t>(static_cast<float>(signal)));
  }
  return bits;
}

std::vector<uint32_t> digitised_in(const CsvTable& table, int sample, bool is_upgrade) {
  const std::vector<int64_t> counts = table.whole_numbers(fmt::format("adc{}", sample), 0, full_scale);
  const std::vector<int64_t> codes = table.whole_numbers(fmt::format("gain_code{}", sample), 0, gain_count);
  std::vector<uint32_t> bits;
  for (size_t row = 0; row < table.rows(); ++row) {
    if (is_upgrade && codes[row] == middle_gain + 1) {
      table.refuse(row,
                   fmt::format("its gain_code{} is 2, and the upgrade has no middle gain. Give 0, 1 or 3.", sample));
    }
    bits.push_back(digitised_sample(counts[row], codes[row]));
  }
  return bits;
}

int count_samples(const CsvTable& table, const std::string& path, const char* stem) {
  int samples = 0;
  while (table.has(fmt::format("{}{}", stem, samples))) ++samples;
  if (samples == sample_count || samples == upgrade_sample_count) return samples;
  throw Error(
      "{} has {} samples, counted from the column {}0. Its first line must name the columns s0 to s9, or adc0 to adc9 "
      "and gain_code0 to gain_code9; or up to 15 for the upgrade.",
      path, samples, stem);
}

}  // namespace

uint32_t digitised_sample(uint32_t counts, uint32_t gain_code) { return gain_code << count_bits | counts; }

void PulseTable::add(uint32_t crystal, std::span<const uint32_t> sample_bits) {
  if (rows++ % crystals_per_event == 0) events.emplace_back(1);
  std::vector<uint32_t>& words = events.back().front();
  words.push_back(crystal);
  for (int sample = 0; sample < samples; sample += holds_signals ? 1 : 2) {
    words.push_back(holds_signals ? sample_bits[sample] : sample_bits[sample] | sample_bits[sample + 1] << 16);
  }
}

PulseTable read_pulses(const std::string& path) {
  const CsvTable table(path);
  PulseTable pulses{.holds_signals = !table.has("adc0")};
  pulses.samples = count_samples(table, path, pulses.holds_signals ? "s" : "adc");
  std::vector<std::vector<uint32_t>> columns;
  for (int sample = 0; sample < pulses.samples; ++sample) {
    columns.push_back(pulses.holds_signals ? signals_in(table, sample)
                                           : digitised_in(table, sample, pulses.is_upgrade()));
  }
  const auto ids = table.has_optional("detector_id") ? detector_ids_in(table) : std::vector<int64_t>(table.rows());
  const auto parts = table.has_optional("part") ? parts_in(table) : std::vector(table.rows(), barrel);

  std::map<CrystalName, uint32_t> indices;
  std::vector<uint32_t> sample_bits(pulses.samples);
  for (size_t row = 0; row < table.rows(); ++row) {
    const auto [entry, is_new] = indices.try_emplace({ids[row], parts[row]}, indices.size());
    if (is_new) pulses.crystals.push_back(entry->first);
    if (indices.size() > max_crystals) {
      table.refuse(row,
                   fmt::format("it names one more than the calorimeter's {} crystals. Split the table.", max_crystals));
    }
    std::ranges::transform(columns, sample_bits.begin(), [&](const auto& column) { return column[row]; });
    pulses.add(entry->second, sample_bits);
  }
  return pulses;
}

std::vector<Part> parts_in(const CsvTable& table) {
  std::vector<Part> parts;
  for (const std::string& text : table.texts("part")) {
    const Part part = boost::iequals(text, part_names[endcap]) ? endcap : barrel;
    if (!boost::iequals(text, part_names[part])) {
      table.refuse(parts.size(), fmt::format("its part is '{:.40}'. Give barrel or endcap.", text));
    }
    parts.push_back(part);
  }
  return parts;
}

std::vector<int64_t> detector_ids_in(const CsvTable& table) {
  return table.whole_numbers("detector_id", 0, UINT32_MAX);
}

}  // namespace blau::cms
