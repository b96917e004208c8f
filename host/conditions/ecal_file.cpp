#include <algorithm>

#include "host/conditions/detector_files.hpp"

namespace blau {
namespace {

constexpr uint32_t cell_count = EcalGeometry::cell_count, channels = EcalGeometry::channels_per_card;
constexpr uint16_t none = EcalGeometry::none;

/// A count, which has only one possible value, and then that many lengths or ratios.
std::vector<float> read_list(FileCursor& file, uint32_t count, const char* what) {
  file.expect(count, fmt::format("the length of the list of {}", what).c_str());
  return file.read_lengths(count, what);
}

/// Returns which rows of the table are cards: a row of zeros is none.
std::vector<bool> parse_cabling(FileCursor& file, EcalGeometry& ecal) {
  const auto size = file.read<uint32_t>("the number of channels");
  if (size % channels != 0 || size / channels > EcalGeometry::max_cards) {
    file.refuse("it has {} channels, where whole cards are expected, and at most {}", size, EcalGeometry::max_cards);
  }
  const auto cards = file.read<std::array<uint16_t, channels>>(size / channels, "the channels' cells");
  ecal.channel_of_cell.fill(none);
  std::vector<bool> is_card(cards.size());
  for (uint32_t card = 0; card < cards.size(); ++card) {
    is_card[card] = cards[card] != std::array<uint16_t, channels>{};
    for (uint32_t channel = 0; is_card[card] && channel < channels; ++channel) {
      const uint32_t cell = cards[card][channel];
      if (cell >= cell_count) continue;
      if (ecal.channel_of_cell[cell] != none) file.refuse("cell {} is on two channels", cell);
      ecal.channel_of_cell[cell] = card * channels + channel;
    }
  }
  return is_card;
}

/// The oldest files pad with zeros, so cell 0 counts as a neighbour only of its own neighbours.
void parse_neighbours(FileCursor& file, EcalGeometry& ecal) {
  file.expect(cell_count * EcalGeometry::max_neighbours, "the length of the list of neighbours");
  const auto lists = file.read<std::array<uint16_t, EcalGeometry::max_neighbours>>(cell_count, "the neighbours");
  for (uint32_t cell = 0; cell < cell_count; ++cell) {
    auto& kept = ecal.neighbours[cell];
    kept.fill(none);
    size_t count = 0;
    for (const uint16_t other : lists[cell]) {
      if (other >= cell_count || other == cell || std::ranges::count(kept, other) > 0) continue;
      if (other != 0 || std::ranges::count(lists[0], cell) > 0) kept[count++] = other;
    }
  }
}

void parse_positions(FileCursor& file, EcalGeometry& ecal) {
  const auto centres = read_list(file, 2 * cell_count, "the cells' centres");
  const auto gains = read_list(file, cell_count, "the gains");
  for (size_t cell = 0; cell < cell_count; ++cell) {
    if (gains[cell] < 0) file.refuse("cell {} has a gain of {}", cell, gains[cell]);
    ecal.centres[cell] = {centres[2 * cell], centres[2 * cell + 1]};
    ecal.gains[cell] = gains[cell];
  }
  const auto to_frame = read_list(file, 12, "the terms of the calorimeter's frame");
  ecal.height_per_y = to_frame[5];
  ecal.height_per_z = to_frame[6];
  ecal.height_at_origin = to_frame[7];

  // Each plane is a x + b y + c z + d = 0.
  const auto terms = read_list(file, 12, "the terms of the planes");
  const auto plane = [&](size_t first) {
    const float c = terms[first + 2];
    if (abs(c) < 0.5F) file.refuse("one of its planes does not face the beam");
    return EcalPlane{-terms[first + 3] / c, -terms[first] / c, -terms[first + 1] / c};
  };
  ecal.front = plane(0);
  ecal.shower_maximum = plane(4);
  ecal.back = plane(8);

  ecal.module_size = file.read_lengths(1, "the size of a module")[0];
  if (ecal.module_size < 1) file.refuse("its modules are {} mm wide", ecal.module_size);
  file.expect(EcalGeometry::area_count + 1, "the length of the list of areas");
  for (uint32_t area = 0; area < EcalGeometry::area_count; ++area) {
    file.expect(EcalGeometry::area(area).first_cell, "the first cell of an area");
  }
  file.expect(cell_count, "the end of the last area");
}

/// In a packed bank a card's code is its row, plus a constant.
void address_by_code(const FileCursor& file, uint32_t first_code, const std::vector<bool>& is_card,
                     EcalGeometry& ecal) {
  constexpr uint32_t code_count = 512;
  if (first_code > code_count - is_card.size()) file.refuse("its card codes go beyond {}", code_count - 1);
  ecal.address_count = code_count;
  for (uint32_t card = 0; card < is_card.size(); ++card) {
    if (is_card[card]) ecal.card_at_address[first_code + card] = card;
  }
}

void parse_slots(FileCursor& file, const std::vector<bool>& is_card, EcalGeometry& ecal) {
  const auto slots = file.read<uint32_t>("the number of slots");
  if (slots > EcalGeometry::max_slots)
    file.refuse("it has {} slots, and banks name {}", slots, EcalGeometry::max_slots);
  const auto numbers = file.read<int32_t>(slots, "the slots' card numbers");
  file.expect(slots, "the length of the list of the slots' rows");
  const auto rows = file.read<uint32_t>(slots, "the slots' rows");
  ecal.address_count = slots;
  for (uint32_t slot = 0; slot < slots; ++slot) {
    if (numbers[slot] == 0) continue;
    if (rows[slot] >= is_card.size()) file.refuse("slot {} has the card {}, which does not exist", slot, rows[slot]);
    ecal.card_at_address[slot] = rows[slot];
  }
}

struct Header {
  uint32_t version, first_code;
};

Header parse_header(FileCursor& file, EcalGeometry& ecal) {
  // The oldest files have no version, and begin with the first card's code and the channels on a card.
  const bool has_version = file.peek<std::array<uint32_t, 2>>("the version")[1] != channels;
  const uint32_t version = has_version ? file.read<uint32_t>("the version") : 3;
  if (version < 3 || version > 5) file.refuse_version(version, "3 to 5, and files without a version");
  const auto first_code = file.read<uint32_t>("the first card's code");
  file.expect(channels, "the number of channels on a card");
  file.expect(cell_count, "the number of cells");
  ecal.pedestal = file.read_lengths(1, "the pedestal")[0];
  return {version, first_code};
}

}  // namespace

void parse_ecal_geometry(FileCursor file, EcalGeometry& ecal) {
  const auto [version, first_code] = parse_header(file, ecal);
  const std::vector<bool> is_card = parse_cabling(file, ecal);
  parse_neighbours(file, ecal);
  parse_positions(file, ecal);

  ecal.first_bank_version = version == 3 ? 0 : 4;
  ecal.last_bank_version = version == 3 ? 3 : 6;
  ecal.card_at_address.fill(none);
  version == 3 ? address_by_code(file, first_code, is_card, ecal) : parse_slots(file, is_card, ecal);
  if (version == 5) read_list(file, cell_count, "the clusters' energy offsets");
  file.expect_end();
}

void scale_ecal_gains(std::vector<std::byte>& file, std::span<const double> factors) {
  FileCursor cursor(file, "ecal_geometry.bin");
  const auto ecal = std::make_unique<EcalGeometry>();
  parse_header(cursor, *ecal);
  parse_cabling(cursor, *ecal);
  parse_neighbours(cursor, *ecal);
  read_list(cursor, 2 * cell_count, "the cells' centres");
  const FloatsInFile gains(file, cursor.size() - cursor.remaining() + sizeof(uint32_t));
  for (uint32_t cell = 0; cell < cell_count; ++cell) gains.set(cell, gains[cell] * factors[cell]);
}

}  // namespace blau
