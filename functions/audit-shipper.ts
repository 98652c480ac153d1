import { auditShipperFunction } from '#runtime/audit';

export const handler = await auditShipperFunction();
