#include "runtime/error.h"

#include <c10/util/Exception.h>

#include <filesystem>
#include <ios>

namespace torchc {
namespace {

// LibTorch follows some causes with pages of dispatch tables or a C++ trace.
std::string cause_only(std::string_view message) {
  for (const std::string_view tail :
       {" This could be because the operator doesn't exist", "\nException raised from "}) {
    message = message.substr(0, message.find(tail));
  }
  return std::string(message.substr(0, message.find_last_not_of(" \n") + 1));
}

template <class Specific>
bool is(const c10::Error& error) {
  return dynamic_cast<const Specific*>(&error) != nullptr;
}

ErrorKind kind_of(const c10::Error& error) {
  if (is<c10::IndexError>(error)) return ErrorKind::Index;
  if (is<c10::ValueError>(error)) return ErrorKind::Value;
  if (is<c10::TypeError>(error)) return ErrorKind::Type;
  if (is<c10::NotImplementedError>(error)) return ErrorKind::NotImplemented;
  if (is<c10::OutOfMemoryError>(error)) return ErrorKind::OutOfMemory;
  if (is<c10::LinAlgError>(error)) return ErrorKind::Linalg;
  if (is<c10::DistError>(error)) return ErrorKind::Distributed;
  return ErrorKind::Runtime;
}

}  // namespace

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const c10::Error& error) {
    return {kind_of(error), cause_only(error.what_without_backtrace())};
  } catch (const std::bad_alloc&) {
    return {ErrorKind::OutOfMemory, "out of memory"};
  } catch (const std::ios_base::failure& error) {
    return {ErrorKind::Io, error.what()};
  } catch (const std::filesystem::filesystem_error& error) {
    return {ErrorKind::Io, error.what()};
  } catch (const std::exception& error) {
    return {ErrorKind::Runtime, cause_only(error.what())};
  } catch (...) {
    return {ErrorKind::Runtime, "an unknown C++ exception"};
  }
}

void throw_error(ErrorKind kind, const std::string& message) { throw Error(kind, message); }

}  // namespace torchc
