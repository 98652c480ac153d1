/** proto-loader's descriptors are not what protoc would write, and Go's tools refuse them. This corrects them. */
import {
  loadSync,
  type MessageTypeDefinition,
  type PackageDefinition,
  type ServiceDefinition,
} from '@grpc/proto-loader';
import { ReflectionService } from '@grpc/reflection';

interface FileDescriptor {
  name: string;
  package: string;
  dependency?: string[];
  messageType: MessageDescriptor[];
}

interface MessageDescriptor {
  name: string;
  field?: { name: string; typeName?: string }[];
  nestedType?: MessageDescriptor[];
}

const FILE = loadSync('google/protobuf/descriptor.proto')[
  'google.protobuf.FileDescriptorProto'
] as MessageTypeDefinition<FileDescriptor, FileDescriptor>;

/** The only well-known type that our services use. */
const ANY = { name: 'google.protobuf.Any', file: 'google/protobuf/any.proto' };

/** Each message type of a service carries all of its files. */
export function reflectionOf(...services: ServiceDefinition[]): ReflectionService {
  const fileDescriptorProtos = services
    .flatMap((service) => Object.values(service)[0]?.requestType.fileDescriptorProtos ?? [])
    .map((bytes) => FILE.serialize(corrected(FILE.deserialize(bytes))));
  return new ReflectionService({ all: { fileDescriptorProtos } } as unknown as PackageDefinition);
}

function corrected(file: FileDescriptor): FileDescriptor {
  if (file.package === 'google.protobuf') return { ...file, name: ANY.file };
  for (const { field: fields = [], nestedType: entries = [] } of file.messageType) {
    // Here every nested message is a map's entry, and must be named after its field.
    for (const entry of entries) {
      const field = fields.find(({ typeName }) => typeName === entry.name);
      if (!field) continue;
      entry.name = `${field.name.replace(/(?:^|_)(.)/g, (_, initial) => initial.toUpperCase())}Entry`;
      field.typeName = entry.name;
      if (entry.field?.some(({ typeName }) => typeName === ANY.name)) file.dependency = [ANY.file];
    }
  }
  return file;
}
