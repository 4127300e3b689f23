#include "mount-tools/serve/webhook.h"

#include "mount-tools/units.h"

namespace gitkv::serve {

Response post_batch(relay::Receiver& receiver, const Request& request) {
  const Duration wait = tools::parse_duration(request.parameter("wait").value_or("0"), "?wait");
  const relay::Outcome outcome = receiver.accept(request.body, request.patience.within(wait));
  return Response::json(outcome.json(), outcome.is_published ? Code::ok : Code::accepted);
}

}  // namespace gitkv::serve
