doc: The recurrent, attention and transformer layers of torch.nn.
namespace: nn
call: nn::layer
entries:
  - module: RNN(int input_size, int hidden_size, int num_layers=1, str nonlinearity="tanh", bool bias=True, bool batch_first=False, float dropout=0.0, bool bidirectional=False, *, Options? options=None)
    doc: A call takes a tensor or a packed sequence (torchc/nn_packing.h), then hx. It returns (output, hx).
  - module: LSTM(int input_size, int hidden_size, int num_layers=1, bool bias=True, bool batch_first=False, float dropout=0.0, bool bidirectional=False, int proj_size=0, *, Options? options=None)
    doc: Its hx is the pair (h, c).
  - module: GRU(int input_size, int hidden_size, int num_layers=1, bool bias=True, bool batch_first=False, float dropout=0.0, bool bidirectional=False, *, Options? options=None)
  - module: RNNCell(int input_size, int hidden_size, bool bias=True, str nonlinearity="tanh", *, Options? options=None)
  - module: LSTMCell(int input_size, int hidden_size, bool bias=True, *, Options? options=None)
  - module: GRUCell(int input_size, int hidden_size, bool bias=True, *, Options? options=None)

  - module: MultiheadAttention(int embed_dim, int num_heads, float dropout=0.0, bool bias=True, bool add_bias_kv=False, bool add_zero_attn=False, int? kdim=None, int? vdim=None, bool batch_first=False, *, Options? options=None)
  - module: TransformerEncoderLayer(int d_model, int nhead, int dim_feedforward=2048, float dropout=0.1, str activation="relu", float layer_norm_eps=1e-05, bool batch_first=False, bool norm_first=False, bool bias=True, *, Options? options=None)
  - module: TransformerDecoderLayer(int d_model, int nhead, int dim_feedforward=2048, float dropout=0.1, str activation="relu", float layer_norm_eps=1e-05, bool batch_first=False, bool norm_first=False, bool bias=True, *, Options? options=None)
  - module: Transformer(int d_model=512, int nhead=8, int num_encoder_layers=6, int num_decoder_layers=6, int dim_feedforward=2048, float dropout=0.1, str activation="relu", Module? custom_encoder=None, Module? custom_decoder=None, float layer_norm_eps=1e-05, bool batch_first=False, bool norm_first=False, bool bias=True, *, Options? options=None)
  - module: TransformerEncoderLayer.module(int d_model, int nhead, int dim_feedforward=2048, float dropout=0.1, Module activation, float layer_norm_eps=1e-05, bool batch_first=False, bool norm_first=False, bool bias=True, *, Options? options=None)
  - module: TransformerDecoderLayer.module(int d_model, int nhead, int dim_feedforward=2048, float dropout=0.1, Module activation, float layer_norm_eps=1e-05, bool batch_first=False, bool norm_first=False, bool bias=True, *, Options? options=None)
  - module: Transformer.module(int d_model=512, int nhead=8, int num_encoder_layers=6, int num_decoder_layers=6, int dim_feedforward=2048, float dropout=0.1, Module activation, Module? custom_encoder=None, Module? custom_decoder=None, float layer_norm_eps=1e-05, bool batch_first=False, bool norm_first=False, bool bias=True, *, Options? options=None)
  - module: TransformerEncoder(Module encoder_layer, int num_layers, Module? norm=None, bool enable_nested_tensor=True, bool mask_check=True)
    doc: Holds deep copies of the layer.
  - module: TransformerDecoder(Module decoder_layer, int num_layers, Module? norm=None)
