// The opcodes of pickle protocols 2 to 5, as Python's pickletools names them.
#pragma once

#include <cstdint>

namespace torchc::io {

enum class Opcode : uint8_t {
  Proto = 0x80,
  Frame = 0x95,
  Stop = '.',
  Mark = '(',
  Pop = '0',
  PopMark = '1',

  None = 'N',
  NewTrue = 0x88,
  NewFalse = 0x89,
  Int = 'I',
  BinInt = 'J',
  BinInt1 = 'K',
  BinInt2 = 'M',
  Long1 = 0x8a,
  Long4 = 0x8b,
  BinFloat = 'G',
  ShortBinString = 'U',
  BinString = 'T',
  ShortBinUnicode = 0x8c,
  BinUnicode = 'X',
  BinUnicode8 = 0x8d,
  ShortBinBytes = 'C',
  BinBytes = 'B',
  BinBytes8 = 0x8e,
  ByteArray8 = 0x96,

  EmptyTuple = ')',
  Tuple1 = 0x85,
  Tuple2 = 0x86,
  Tuple3 = 0x87,
  Tuple = 't',
  EmptyList = ']',
  Append = 'a',
  Appends = 'e',
  EmptySet = 0x8f,
  AddItems = 0x90,
  FrozenSet = 0x91,
  EmptyDict = '}',
  SetItem = 's',
  SetItems = 'u',

  Global = 'c',
  StackGlobal = 0x93,
  Reduce = 'R',
  NewObj = 0x81,
  NewObjEx = 0x92,
  Build = 'b',
  BinPersId = 'Q',

  BinPut = 'q',
  LongBinPut = 'r',
  Memoize = 0x94,
  BinGet = 'h',
  LongBinGet = 'j',
};

}  // namespace torchc::io
