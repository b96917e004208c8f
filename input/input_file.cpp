#include "input/input_file.hpp"

#include <zstd.h>

#include "input/mapped_file.hpp"

namespace blau {
namespace {

bool starts_a_zstandard_frame(Bytes start) { return start.size() >= 4 && load<uint32_t>(start, 0) == ZSTD_MAGICNUMBER; }

class Expander : public BufferedSource {
public:
  explicit Expander(std::shared_ptr<ByteSource> stored) : stored_(std::move(stored)) {}

  double progress() const override { return stored_->progress(); }

private:
  size_t fill(std::span<std::byte> room) override {
    ZSTD_outBuffer output{room.data(), room.size(), 0};
    while (output.pos == 0) {
      if (input_.pos == input_.size) {
        piece_ = stored_->read(ZSTD_DStreamInSize());
        input_ = {piece_.bytes.data(), piece_.bytes.size(), 0};
      }
      if (input_.size == 0 && !is_within_frame_) break;
      const size_t status = ZSTD_decompressStream(context_.get(), &output, &input_);
      if (ZSTD_isError(status) != 0) throw Error("Zstandard cannot expand it ({})", ZSTD_getErrorName(status));
      is_within_frame_ = status != 0;
      if (input_.size == 0 && output.pos == 0 && is_within_frame_) {
        throw Error("the file is cut short, within a Zstandard frame");
      }
    }
    return output.pos;
  }

  std::shared_ptr<ByteSource> stored_;
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  SharedBytes piece_;
  ZSTD_inBuffer input_{};
  bool is_within_frame_ = false;
};

}  // namespace

InputFile::InputFile(std::filesystem::path path, Visit visit)
    : path_(std::move(path)),
      source_(std::filesystem::is_fifo(path_) ? open_pipe(path_, visit) : std::make_shared<MappedFile>(path_)),
      is_compressed_(starts_a_zstandard_frame(source_->peek(4))) {
  if (is_compressed_) source_ = std::make_shared<Expander>(std::move(source_));
}

SharedBytes InputFile::read(size_t size) {
  if (const size_t found = peek(size).size(); found < size) {
    throw Error("the file is cut short, with only {} of the next {} bytes", found, size);
  }
  offset_ += size;
  return source_->read(size);
}

}  // namespace blau
