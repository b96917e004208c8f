#include "host/output/provenance.hpp"

#include <algorithm>

#include "host/event/bytes.hpp"

namespace blau {

std::vector<std::byte> encode_provenance(const Provenance& provenance, std::span<const BankType> left_out) {
  std::vector<std::byte> payload;
  append_values(payload, provenance);
  for (const BankType type : left_out) append_values(payload, type);
  return payload;
}

std::optional<ProvenanceBank> decode_provenance(const RawEvent& event) {
  const auto bank = std::ranges::find(event.banks, provenance_bank, &RawBank::type);
  if (bank == event.banks.end()) return std::nullopt;
  if (bank->version != provenance_version) {
    throw Error("the bank of provenance has version {}, and this Blau reads version {}", bank->version,
                provenance_version);
  }
  if (bank->payload.size() < sizeof(Provenance)) throw Error("the bank of provenance is cut short");
  ProvenanceBank decoded{load<Provenance>(bank->payload, 0)};
  for (const std::byte type : bank->payload.subspan(sizeof(Provenance))) {
    decoded.left_out.push_back(static_cast<BankType>(type));
  }
  return decoded;
}

}  // namespace blau
