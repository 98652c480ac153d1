"""An OTLP/gRPC receiver, on the protocol's own Python stubs. Prints each span as a line of JSON."""
import json
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc


class Receiver(trace_service_pb2_grpc.TraceServiceServicer):
    def Export(self, request, context):
        for resource in request.resource_spans:
            for span in (each for scope in resource.scope_spans for each in scope.spans):
                pairs = [*resource.resource.attributes, *span.attributes]
                print(json.dumps({
                    "name": span.name,
                    "trace": span.trace_id.hex(),
                    "id": span.span_id.hex(),
                    "parent": span.parent_span_id.hex(),
                    **{pair.key: pair.value.string_value or pair.value.int_value for pair in pairs},
                }), flush=True)
        return trace_service_pb2.ExportTraceServiceResponse()


server = grpc.server(ThreadPoolExecutor(max_workers=1))
trace_service_pb2_grpc.add_TraceServiceServicer_to_server(Receiver(), server)
server.add_insecure_port(f"127.0.0.1:{sys.argv[1]}")
server.start()
print("Receiving", flush=True)
server.wait_for_termination()
