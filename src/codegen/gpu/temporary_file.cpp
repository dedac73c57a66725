#include "codegen/gpu/temporary_file.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include <cstdio>

#include "support/error.h"

namespace tilec::codegen::gpu {

TemporaryFile::TemporaryFile(std::string_view content) {
  int descriptor = -1;
  llvm::SmallString<128> path;
  std::error_code error = llvm::sys::fs::createTemporaryFile("tilec", "", descriptor, path);
  if (!error) {
    path_ = path.str();
    llvm::raw_fd_ostream stream(descriptor, true);
    stream << content;
    stream.close();
    error = stream.error();
    stream.clear_error();
    if (error) std::remove(path_.c_str());
  }
  if (error) throw support::UserError("cannot write a temporary file (TMPDIR chooses its folder): " + error.message());
}

TemporaryFile::~TemporaryFile() { std::remove(path_.c_str()); }

std::string TemporaryFile::read() const {
  const auto buffer = llvm::MemoryBuffer::getFile(path_);
  if (!buffer) throw support::UserError("cannot read " + path_ + ": " + buffer.getError().message());
  return (*buffer)->getBuffer().str();
}

}  // namespace tilec::codegen::gpu
