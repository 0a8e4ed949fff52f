# frozen_string_literal: true

module Torch
  module Native
    # Keeps what a loaded value was in Python, so that it is saved as that again.
    #
    # An Array, a Hash or a tensor holds its own origin. A number, a String or a Symbol cannot, so the
    # collection around it has a note, which holds while the same value is at the same place. A String with
    # no collection around it becomes a Text.
    module Origins
      COUNTER = "collections.Counter"
      PARAMETER = { "type" => "torch.nn.Parameter" }.freeze
      # Kinds that the Ruby object alone may not tell.
      DOUBTFUL = %i[string bytes dtype layout memory_format].to_h { |kind| [kind, true] }.freeze

      class << self
        def holder?(data, origin) = (data in Array | Hash | Tensor) || origin["type"] == "int"

        # The object that stands for `data` with that origin.
        def give(data, origin)
          case origin["type"]
          when "int" then Integer(data, 10)
          when COUNTER then give_notes(Hash.new(0).update(data), notes(data))
          when PARAMETER["type"] then hold(NN::Parameter.torchc_adopt(data), :@torchc_origin, Torch.keep(origin))
          else hold(data, :@torchc_origin, Torch.keep(origin))
          end
        end

        def of(data) = data.instance_variable_get(:@torchc_origin) || (PARAMETER if data.is_a?(NN::Parameter))

        # These take the notes so far, which may be nil, and return them.
        def note_item(notes, place, item, kind, origin)
          return notes if !origin && (kind == :dtype || kind == :bytes || (kind == :string && item.valid_encoding?))

          (notes || {}).update([place, item] => [kind, origin])
        end

        def note_key(notes, key, kind, origin)
          !origin && kind == :string && key.valid_encoding? ? notes : (notes || {}).update([key] => [kind, origin])
        end

        def give_notes(collection, notes) = notes ? hold(collection, :@torchc_notes, notes) : collection

        # A kind and an origin, by `[place, item]` for an item and by `[key]` for a key.
        def notes(collection) = collection.instance_variable_get(:@torchc_notes)

        private

        def hold(data, variable, value)
          (data.instance_of?(Array) ? List.new(data) : data).tap { |it| it.instance_variable_set(variable, value) }
        end
      end
    end
  end
end
