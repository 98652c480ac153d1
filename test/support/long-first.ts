import { BaseSequencer, type TestSpecification } from 'vitest/node';

const isLong = ({ moduleId }: TestSpecification) => Number(moduleId.endsWith('.long.test.ts'));

/** On a new machine vitest starts the smallest files last, and some of those would then run alone for minutes. */
export class LongFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    return (await super.sort(files)).sort((first, second) => isLong(second) - isLong(first));
  }
}
