#include "mount-tools/serve/failures.h"

#include "engine/base/error.h"
#include "mount-tools/command_line.h"
#include "mount-tools/output.h"

namespace gitkv::serve {
namespace {

/// No Fault gives 404, which a client takes to mean that the key is absent.
Code code_for(Fault fault) {
  switch (fault) {
    case Fault::invalid:
    case Fault::name_too_long:
    case Fault::bad_encoding:
      return Code::bad_request;
    case Fault::no_key:
    case Fault::not_permitted:
    case Fault::read_only:
      return Code::forbidden;
    case Fault::not_retained:
      return Code::gone;
    case Fault::too_large:
      return Code::too_large;
    case Fault::refused:
    case Fault::denied:
    case Fault::no_store:
    case Fault::damaged:
      return Code::bad_gateway;
    case Fault::unreachable:
    case Fault::timed_out:
    case Fault::interrupted:
    case Fault::would_block:
      return Code::unavailable;
    case Fault::pending:
      return Code::gateway_timeout;
    case Fault::no_space:
      return Code::insufficient_storage;
    default:
      return Code::internal_error;
  }
}

}  // namespace

Response response_for(const std::exception& failure) {
  Response response =
      Response::json(tools::JsonLine().text("error", printable(failure.what())).object(), Code::internal_error);
  if (const auto* refusal = dynamic_cast<const Refusal*>(&failure)) {
    response.code = refusal->code;
    response.add(refusal->headers);
  } else if (const auto* error = dynamic_cast<const Error*>(&failure)) {
    response.code = code_for(error->fault());
  } else if (dynamic_cast<const tools::UsageError*>(&failure) != nullptr) {
    response.code = Code::bad_request;
  }
  if (response.code == Code::unavailable) response.add({{"Retry-After", "1"}});
  return response;
}

}  // namespace gitkv::serve
