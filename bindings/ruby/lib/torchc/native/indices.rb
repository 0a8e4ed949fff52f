# frozen_string_literal: true

module Torch
  module Native
    # What stands between a tensor's brackets, as an array of torchc_index_item.
    module Indices
      # An item's first eight bytes: its kind, and that it has a start and a stop.
      INTEGER, SLICE, ELLIPSIS, NEW_AXIS, BOOL, TENSOR = %i[integer slice ellipsis new_axis bool tensor].map do |kind|
        [Enums::IndexKind.codes[kind], 1, 1].pack("lCCxx").unpack1("q")
      end
      # Bounds beyond any size mean the same, and these fit a Fixnum.
      FAR = 1 << 61
      MAX_VIEW_ITEMS = TensorInfo::BYTES / 40

      C.attach_brief(Description.overloads("aten", "select").find { |entry| entry["overload"] == "int" })
      C.attach_brief(Description.overloads("aten", "slice").find { |entry| entry["overload"] == "Tensor" })
      C.attach_brief(Description.entry("tensor_get_item"))

      class << self
        # Integers and Ranges only make a view, which need not release the GVL. Anything else gives 0.
        def view(context, tensor, indices)
          count = indices.size
          return rows(context, tensor, indices[0]) if count == 1 && indices[0].is_a?(Range)
          return 0 if count > MAX_VIEW_ITEMS

          words = []
          place = -1
          (return 0 unless plain(words, indices[place])) while (place += 1) < count
          C.tensor_get_item_if_brief(context.if_brief, tensor, context.scratch.put_array_of_int64(0, words), count)
        end

        # Arrays among `indices` are replaced by tensors, which must outlive the call.
        def pack(indices)
          words = []
          indices.map! { |index| plain(words, index) ? index : other(words, index) }
          words.pack("q*")
        end

        private

        def rows(context, tensor, range)
          first = Lower.int_pointer(start(range))
          C.slice_Tensor_if_brief(context.if_brief, tensor, 0, first, Lower.int_pointer(stop(range)), 1)
        end

        def plain(words, index)
          case index
          when Integer then words.push(INTEGER, Lower.int(index), 0, 1, 0)
          when Range then slice(words, index, 1)
          end
        end

        def other(words, index)
          index = index.empty? ? Torch.tensor(index, dtype: :int64) : Torch.tensor(index) if index.is_a?(Array)
          case index
          when Tensor then words.push(TENSOR, 0, 0, 1, index.torchc_id)
          when nil, :ellipsis then words.push(index ? ELLIPSIS : NEW_AXIS, 0, 0, 1, 0)
          when true, false then words.push(BOOL, index ? 1 : 0, 0, 1, 0)
          when Enumerator::ArithmeticSequence then slice(words, index, bound(index.step))
          else raise ArgumentError, "cannot index a tensor with #{index.class}"
          end
          index
        end

        def slice(words, range, step) = words.push(SLICE, start(range), stop(range), step, 0)

        def start(range) = (start = range.begin) ? bound(start) : 0

        def stop(range)
          stop = range.end or return FAR
          stop = bound(stop)
          return stop if range.exclude_end?

          stop == -1 ? FAR : stop + 1
        end

        def bound(number)
          raise ArgumentError, "a range of indices needs Integers, not #{number.class}" unless number.is_a?(Integer)

          number < FAR && number > -FAR ? number : number.clamp(-FAR, FAR)
        end
      end
    end
  end
end
