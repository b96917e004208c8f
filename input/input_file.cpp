#include "input/input_file.hpp"

#include <zstd.h>

#include <algorithm>

namespace blau {
namespace {

[[noreturn]] void throw_cut_short(uint64_t found, uint64_t needed) {
  throw Error("the file is cut short, with only {} of the next {} bytes", found, needed);
}

bool starts_a_zstandard_frame(Bytes start) { return start.size() >= 4 && load<uint32_t>(start, 0) == ZSTD_MAGICNUMBER; }

}  // namespace

struct InputFile::Expander {
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context{ZSTD_createDCtx(), ZSTD_freeDCtx};
  SharedBytes stored;
  ZSTD_inBuffer input{};
  bool is_within_frame = false;
};

InputFile::InputFile(std::filesystem::path path) : path_(std::move(path)), stored_(path_) {
  if (starts_a_zstandard_frame(stored_.peek(4))) expander_ = std::make_unique<Expander>();
}

InputFile::InputFile(InputFile&&) noexcept = default;
InputFile::~InputFile() = default;

Bytes InputFile::peek(size_t size) {
  if (!is_compressed()) return stored_.peek(size);
  if (peeked_.size() < size) {
    std::vector<std::byte> more(size - peeked_.size());
    const size_t found = read_expanded(more);
    peeked_.insert(peeked_.end(), more.data(), more.data() + found);
  }
  return Bytes(peeked_).first(std::min(size, peeked_.size()));
}

SharedBytes InputFile::read(size_t size) {
  if (!is_compressed()) {
    if (size > stored_.size() - offset_) throw_cut_short(stored_.size() - offset_, size);
    SharedBytes part = stored_.read(size);
    offset_ += size;
    return part;
  }
  const std::shared_ptr<std::byte[]> owner(new (std::nothrow) std::byte[size]);
  if (!owner) throw Error("its {} bytes do not fit in memory", size);
  const std::span<std::byte> bytes(owner.get(), size);

  size_t found = std::min(size, peeked_.size());
  std::copy_n(peeked_.begin(), found, bytes.begin());
  peeked_.erase(peeked_.begin(), peeked_.begin() + static_cast<ptrdiff_t>(found));
  found += read_expanded(bytes.subspan(found));
  if (found < size) throw_cut_short(found, size);
  offset_ += size;
  return {owner, bytes};
}

double InputFile::progress() const {
  return stored_.offset() >= stored_.size()
             ? 1
             : static_cast<double>(stored_.offset()) / static_cast<double>(stored_.size());
}

size_t InputFile::read_expanded(std::span<std::byte> into) {
  ZSTD_inBuffer& input = expander_->input;
  ZSTD_outBuffer output{into.data(), into.size(), 0};
  while (output.pos < output.size) {
    if (input.pos == input.size) {
      expander_->stored = stored_.read(ZSTD_DStreamInSize());
      input = {expander_->stored.bytes.data(), expander_->stored.bytes.size(), 0};
    }
    if (input.size == 0 && !expander_->is_within_frame) break;
    const size_t before = output.pos;
    const size_t status = ZSTD_decompressStream(expander_->context.get(), &output, &input);
    if (ZSTD_isError(status) != 0) throw Error("Zstandard cannot expand it ({})", ZSTD_getErrorName(status));
    expander_->is_within_frame = status != 0;
    if (input.size == 0 && output.pos == before && expander_->is_within_frame) {
      throw Error("the file is cut short, within a Zstandard frame");
    }
  }
  return output.pos;
}

}  // namespace blau
